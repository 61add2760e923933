import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from './limits.ts';
import { Refusal } from './refusal.ts';
import type { Sale } from './sale.ts';
import { takesCodes } from './sale-access.ts';

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));

function refuseEarlyAccess({ earlyAccess, startsAt }: Sale): Refusal | undefined {
  const late = earlyAccess.findIndex((early) => early.startsAt >= startsAt);
  if (late < 0) return undefined;
  const message = `must be before the sale's own start, ${startsAt.toISOString()}`;
  return Refusal.invalid({ field: `earlyAccess.${late}.startsAt`, message });
}

/** Why a sale may not have these terms, whatever its item's supply. */
export function refuseTerms(sale: Sale, before: Sale | undefined): Refusal | undefined {
  // A stored sale with an unknown code can still be paused, or saved back as it is.
  if (sale.currency !== before?.currency && !CURRENCIES.has(sale.currency)) {
    const message = `${sale.currency} is not an ISO 4217 code. Use one such as USD, EUR, GBP or CNY`;
    return Refusal.invalid({ field: 'currency', message });
  }
  // A sale that was ended before its start has such times, and can still be changed in other ways.
  const hasNewTimes = !isDeepStrictEqual([sale.startsAt, sale.endsAt], [before?.startsAt, before?.endsAt]);
  if (hasNewTimes && sale.endsAt && sale.endsAt <= sale.startsAt) {
    return Refusal.invalid({ field: 'endsAt', message: `must be after the start, ${sale.startsAt.toISOString()}` });
  }
  const largestOrder = Math.min(sale.limitPerBuyer, sale.quantity, LIMITS.orderQuantity);
  if (!Number.isSafeInteger(sale.price * largestOrder)) {
    return Refusal.invalid({
      field: 'price',
      message: `times the largest order, ${largestOrder} units, must not pass ${Number.MAX_SAFE_INTEGER}`,
    });
  }
  if (sale.campaign === null && takesCodes(sale)) {
    const field = sale.requireCode ? 'requireCode' : 'earlyAccess';
    return Refusal.invalid({ field, message: 'needs a campaign, as access codes belong to one' });
  }
  return refuseEarlyAccess(sale);
}
