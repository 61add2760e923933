// Minor units are ISO 4217's. Intl's own number of decimals will not do: it has none for the forint, which ISO gives two.
const UNUSUAL_DIGITS: [digits: number, currencies: string][] = [
  [0, 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF'],
  [3, 'BHD IQD JOD KWD LYD OMR TND'],
  [4, 'CLF UYW'],
];

function digitsOf(currency: string): number {
  return UNUSUAL_DIGITS.find(([, currencies]) => currencies.split(' ').includes(currency))?.[0] ?? 2;
}

/** 1999 cents are "19.99". It works on text, as a large amount would lose digits in a division. */
export function toDecimal(minorUnits: number, currency: string): string {
  const digits = digitsOf(currency);
  const text = String(minorUnits).padStart(digits + 1, '0');
  return digits === 0 ? text : `${text.slice(0, -digits)}.${text.slice(-digits)}`;
}

export function formatMoney(minorUnits: number, currency: string, locale?: string): string {
  const format = new Intl.NumberFormat(locale, {
    style: 'currency',
    currency,
    // Without its decimals, a thousand dinars may be written as one dinar is.
    minimumFractionDigits: digitsOf(currency),
    maximumFractionDigits: digitsOf(currency),
  });
  return format.format(toDecimal(minorUnits, currency) as `${number}`);
}

// Any other sign or gap is a fault: "19€99", "19 99" and "50¢" are not 1999 and 50.
const SIGN_AT_AN_END = /^(?:\s|(?!¢)\p{Sc})+|(?:\s|(?!¢)\p{Sc})+$/gu;
const THOUSANDS_GAP = /(?<=^[\d\s'’]*\d)[\s'’](?=\d{3}(?!\d))/g;
const PRICE = /^(\d*|[1-9]\d{0,2}(?:([.,])\d{2,3})(?:\2\d{2,3})*)(?:([.,])(\d*))?$/;

/** Reads a price as people type it, such as "19,99" or "$1,299.00", or says why it cannot. */
export function parseMoney(typed: string, currency: string): { minorUnits: number } | { fault: string } {
  const digits = digitsOf(currency);
  const text = typed
    .normalize('NFKC')
    .toUpperCase()
    .replace(currency, '¤')
    .replaceAll(SIGN_AT_AN_END, '')
    .replaceAll(THOUSANDS_GAP, '');
  const example = toDecimal(129_950, currency);
  const [, whole = '', grouping, point, fraction = ''] = PRICE.exec(text) ?? [];
  if (!(whole || fraction) || (grouping && (grouping === point || !/\d{3}$/.test(whole)))) {
    return { fault: `Write a price such as ${example}.` };
  }
  if (!grouping && /^[1-9]\d{0,2}$/.test(whole) && fraction.length === 3) {
    if (digits === 0) return { minorUnits: Number(whole + fraction) };
    // A currency of three decimals is shown here with a point, and must read back.
    if (digits < 3 || point === ',') return { fault: `${text} could mean two amounts. Write it like ${example}.` };
  }
  if (/[1-9]/.test(fraction.slice(digits))) return { fault: `${currency} has ${digits || 'no'} decimals.` };
  const minorUnits = Number(whole.replaceAll(/\D/g, '') + fraction.slice(0, digits).padEnd(digits, '0'));
  return Number.isSafeInteger(minorUnits) ? { minorUnits } : { fault: 'That price is too large.' };
}
