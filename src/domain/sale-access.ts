// Who may buy in a sale, and from when. Ordering and the waiting room both go by these rules.
import { identityIn, meetsAll } from './claims.ts';
import type { Sale } from './sale.ts';

type Claims = Record<string, unknown>;

/** With `limitBy`, a token that identifies no person could not be held to the limit. */
export function isEligible({ requireClaims, shared }: Sale, claims: Claims): boolean {
  if (shared?.limitBy && identityIn(claims, shared.limitBy) === undefined) return false;
  return !requireClaims || meetsAll(claims, requireClaims);
}

/** The earliest start for which this buyer qualifies. */
export function startFor(sale: Sale, claims: Claims, hasCode: boolean): Date {
  let earliest = sale.startsAt;
  for (const { startsAt, requireClaims, requireCode } of sale.earlyAccess) {
    const qualifies = (hasCode || !requireCode) && (!requireClaims || meetsAll(claims, requireClaims));
    if (qualifies && startsAt < earliest) earliest = startsAt;
  }
  return earliest;
}

/** Such a sale checks any code that it is sent, even one that the buyer does not need. Other sales ignore codes. */
export function takesCodes({ requireCode, earlyAccess }: Pick<Sale, 'requireCode' | 'earlyAccess'>): boolean {
  return requireCode || earlyAccess.some((early) => early.requireCode);
}

/** An order takes one of its code's uses only if it could not have been made without the code. */
export function needsCode(sale: Sale, claims: Claims, now: number): boolean {
  return sale.requireCode || startFor(sale, claims, false).getTime() > now;
}
