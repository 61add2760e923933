import type { Cart } from './cart.ts';
import { isDrawPending } from './draw.ts';
import type { Order } from './order.ts';
import { excludesSale, isDatedFor, type Pass } from './pass.ts';
import type { Refusal, RefusalCode } from './refusal.ts';
import { type Sale, type SaleState, scopeOf, stateOf } from './sale.ts';
import { isEligible, startFor, takesCodes } from './sale-access.ts';

/** Units of one sale. */
export interface Line {
  saleId: string;
  quantity: number;
  /** For one unit. The buyer has not agreed to more. */
  expectedPrice: number | null;
}

/** A request for one order, which has one line, or for a cart. */
export interface OrderRequest {
  buyerId: string;
  key: string;
  lines: [Line, ...Line[]];
  isCart: boolean;
  metadata: unknown;
  /** Of the buyer's token. */
  claims: Record<string, unknown>;
  pass: Pass | undefined;
  /** An access code, normalised. */
  code: string | undefined;
  /** On MySQL's clock. After it the request can never become an order, so a poll can then end with a refusal. */
  deadline: number;
}

/** What a request for an entry has too. */
export type BuyerRequest = Omit<OrderRequest, 'pass' | 'deadline'>;

/** An order's refusal is only a code. A cart's also names its line. `wait`: nothing forbids it, but its group held no unit for it, or an entry goes first. */
export type Decision = Order | Cart | RefusalCode | Refusal | 'wait';

const CLOSED: Partial<Record<SaleState, RefusalCode>> = { upcoming: 'not_started', paused: 'paused', ended: 'ended' };

export function linesOf(requests: readonly Pick<OrderRequest, 'lines'>[]): Line[] {
  const all: Line[] = [];
  for (const { lines } of requests) for (const line of lines) all.push(line);
  return all;
}

/** Why the sale is not open to this buyer at this time. Any code is taken to be right, as `whyNotAllowed` checks it. */
export function whyClosed(sale: Sale, { claims, code }: BuyerRequest, now: number): RefusalCode | undefined {
  return CLOSED[stateOf(sale, now, startFor(sale, claims, code !== undefined))];
}

/** As `whyClosed`, for a direct order. */
export function whyNotSelling(sale: Sale, request: OrderRequest, now: number): RefusalCode | undefined {
  const closed = whyClosed(sale, request, now);
  return closed !== 'ended' && isDrawPending(sale, now) ? 'draw_only' : closed;
}

/** Why this buyer may neither order in this sale nor enter it, whatever its stock. */
export function whyNotAllowed(
  sale: Sale,
  { claims, code }: BuyerRequest,
  isCodeUsable: boolean,
): RefusalCode | undefined {
  if (!isEligible(sale, claims)) return 'not_eligible';
  return (code === undefined ? sale.requireCode : !isCodeUsable && takesCodes(sale)) ? 'invalid_code' : undefined;
}

/** As `whyNotAllowed`, for a direct order, which may need a pass too. */
export function whyNotAdmitted(
  sale: Sale,
  request: OrderRequest,
  isCodeUsable: boolean,
  now: number,
): RefusalCode | undefined {
  const denial = whyNotAllowed(sale, request, isCodeUsable);
  if (denial || !sale.gate) return denial;
  const { claims, pass, code } = request;
  const opensSale = pass && pass.lapsesAt > now && pass.scope === scopeOf(sale) && !excludesSale(pass, sale.id);
  return opensSale && isDatedFor(pass, sale, startFor(sale, claims, code !== undefined), now)
    ? undefined
    : 'pass_required';
}

export function hasPriceRisen({ price }: Sale, { expectedPrice }: Line): boolean {
  return expectedPrice !== null && price > expectedPrice;
}
