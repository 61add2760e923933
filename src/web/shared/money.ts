import { decimalMark, normalizeNumber } from './typed-numbers.ts';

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
  const text = String(Math.abs(minorUnits)).padStart(digits + 1, '0');
  return (minorUnits < 0 ? '-' : '') + (digits === 0 ? text : `${text.slice(0, -digits)}.${text.slice(-digits)}`);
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

/** As `parseMoney` reads it back in that locale. */
export function toTypedPrice(minorUnits: number, currency: string, locale?: string): string {
  return toDecimal(minorUnits, currency).replace('.', decimalMark(locale));
}

/** The ways to write the currency, longest first. A code begins with its country's, which has its own sign, such as 円. */
function signsOf(currency: string, locale: string | undefined): string[] {
  const home = new Intl.Locale(`und-${currency.slice(0, 2)}`).maximize().toString();
  const signs = [locale, 'en', home].flatMap((tag) =>
    (['symbol', 'narrowSymbol', 'name'] as const).flatMap((currencyDisplay) =>
      new Intl.NumberFormat(tag, { style: 'currency', currency, currencyDisplay })
        .formatToParts(2)
        .filter(({ type }) => type === 'currency')
        .map(({ value }) => normalizeNumber(value).toUpperCase()),
    ),
  );
  // "5K" is five thousand more often than five kyats.
  return [currency, ...signs].filter((sign) => sign !== 'K').sort((a, b) => b.length - a.length);
}

/** Takes the currency's signs off the ends. Any other stays, as do those in "19€99" and "Rs.50", which is not 0.50. */
function withoutSigns(text: string, signs: string[]): string {
  for (const sign of signs) {
    const rest = text.slice(sign.length).trim();
    if (text.startsWith(sign) && !(/\p{L}$/u.test(sign) && /^[.,]/.test(rest))) return withoutSigns(rest, signs);
    if (text.endsWith(sign)) return withoutSigns(text.slice(0, -sign.length).trim(), signs);
  }
  return text;
}

// Any other gap is a fault: "19 99" is not 1999.
const THOUSANDS_GAP = /(?<=^[\d\s']*\d)[\s'](?=\d{3}(?!\d))/g;
const DASH_FOR_NO_CENTS = /(?<=\d)[.,]-{1,2}$/;
const PRICE = /^(\d*|[1-9]\d{0,2}(?:([.,])\d{2,3})(?:\2\d{2,3})*)(?:([.,])(\d*))?$/;

/** Reads a price as people type it, such as "19,99" or "$1,299.00", or says why it cannot. */
export function parseMoney(
  typed: string,
  currency: string,
  locale?: string,
): { minorUnits: number } | { fault: string } {
  const digits = digitsOf(currency);
  const text = withoutSigns(normalizeNumber(typed).toUpperCase(), signsOf(currency, locale))
    .replace(DASH_FOR_NO_CENTS, '')
    .replaceAll(THOUSANDS_GAP, '');
  const example = toTypedPrice(129_950, currency, locale);
  if (/\d/.test(text) && /[\p{Sc}\p{L}]/u.test(text)) {
    return { fault: `The currency is ${currency}. Change it, or write the price in digits only, such as ${example}.` };
  }
  const [, whole = '', grouping, point, fraction = ''] = PRICE.exec(text) ?? [];
  if (!(whole || fraction) || (grouping && (grouping === point || !/\d{3}$/.test(whole)))) {
    return { fault: `Write a price such as ${example}.` };
  }
  // Three digits after the only mark may be thousands or decimals.
  if (!grouping && /^[1-9]/.test(whole) && fraction.length === 3) {
    if (digits === 0 && whole.length <= 3) return { minorUnits: Number(whole + fraction) };
    if (digits < 3 || point !== decimalMark(locale)) {
      return { fault: `${text} could mean two amounts. Write it like ${example}.` };
    }
  }
  if (/[1-9]/.test(fraction.slice(digits))) return { fault: `${currency} has ${digits || 'no'} decimals.` };
  const minorUnits = Number(whole.replaceAll(/\D/g, '') + fraction.slice(0, digits).padEnd(digits, '0'));
  return Number.isSafeInteger(minorUnits) ? { minorUnits } : { fault: 'That price is too large.' };
}
