// A campaign stores no terms: each sale has its own. The console takes those that most of its sales have for the campaign's.
import { groupBy } from '../../domain/maps.ts';
import type { Sale } from './admin.ts';

const TERM_NAMES = {
  price: 'price',
  listPrice: 'list price',
  currency: 'currency',
  shippingRate: 'shipping rate',
  shippingCountries: 'shipping countries',
  startsAt: 'start',
  endsAt: 'end',
  earlyAccess: 'early access',
  limitPerBuyer: 'limit',
  payWithinSeconds: 'time to pay',
  maxAbandonedOrders: 'abandoned orders',
  requireClaims: 'required claims',
  requireCode: 'access code',
  gate: 'gate',
  draw: 'draw',
  waitlist: 'waiting list',
  listed: 'listing',
} as const;

type Term = keyof typeof TERM_NAMES;
export type Terms = Pick<Sale, Term>;

const TERMS = Object.keys(TERM_NAMES) as Term[];
/** Tiers differ in these on purpose, so one is pointed out only where most sales agree. */
const PRICES: Term[] = ['price', 'listPrice'];

/** Sales that were each started "now" have different times, and no difference that matters. */
function textOf(sale: Sale, term: Term, now: number): string {
  return term === 'startsAt' && Date.parse(sale.startsAt) <= now ? 'started' : JSON.stringify(sale[term]);
}

/** The sales that share the commonest value. Of two values that are as common, the older sale's counts. */
function majority(sales: Sale[], term: Term, now: number): Sale[] {
  const byValue = groupBy(sales, (sale) => textOf(sale, term, now));
  return [...byValue.values()].reduce<Sale[]>((most, next) => (next.length > most.length ? next : most), []);
}

function running(sales: Sale[]): Sale[] {
  return sales.filter(({ state }) => state !== 'ended');
}

/** Undefined if the campaign has no sale that has not ended. */
export function usualTerms(all: Sale[], now: number): Terms | undefined {
  const sales = running(all);
  if (sales.length === 0) return undefined;
  return Object.fromEntries(TERMS.map((term) => [term, majority(sales, term, now)[0]?.[term]])) as Terms;
}

/** By sale, the terms in which it differs from the others, in words. A sale that differs in none is left out. */
export function findDifferences(all: Sale[], now: number): Map<string, string[]> {
  const sales = running(all);
  const differences = new Map<string, string[]>();
  for (const term of TERMS) {
    const usual = new Set(majority(sales, term, now));
    if (PRICES.includes(term) && usual.size <= sales.length / 2) continue;
    for (const sale of sales) {
      if (!usual.has(sale)) differences.set(sale.id, [...(differences.get(sale.id) ?? []), TERM_NAMES[term]]);
    }
  }
  return differences;
}
