import { type CodeId, codeIdOf } from '../src/domain/access-code.ts';
import { identityIn } from '../src/domain/claims.ts';
import type { KeyedLines } from '../src/domain/earlier-purchases.ts';
import type { OrderKey } from '../src/domain/order.ts';
import { type BuyerRequest, linesOf } from '../src/domain/order-request.ts';
import { type OrderSnapshot, saleIdsOf } from '../src/domain/order-snapshot.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { Pseudonymise } from '../src/infra/pseudonyms.ts';
import { readUsesLeft } from './access-codes.ts';
import { readRecentReleases, readUsage } from './buyer-usage.ts';
import { readCartIdsByKey, readCarts } from './carts.ts';
import { readClock } from './deployment.ts';
import { readPersonUnits } from './order-persons.ts';
import { readOrdersByKey } from './orders.ts';
import { readSales } from './sales.ts';
import type { Session } from './session.ts';

export function orderKeysOf(requests: readonly KeyedLines[]): OrderKey[] {
  return requests.flatMap(({ buyerId, key, lines }) => lines.map(({ saleId }) => ({ saleId, buyerId, key })));
}

/** The persons and the codes of the requests whose sales are in a campaign. */
function findPersonsAndCodes(
  requests: readonly BuyerRequest[],
  sales: Sale[],
  pseudonymise: Pseudonymise,
): { persons: Map<BuyerRequest, string>; codes: Set<CodeId> } {
  const found = { persons: new Map<BuyerRequest, string>(), codes: new Set<CodeId>() };
  const inCampaigns = new Map(sales.filter(({ shared }) => shared).map((sale) => [sale.id, sale]));
  if (inCampaigns.size === 0) return found;
  for (const request of requests) {
    const { campaign, shared } = inCampaigns.get(request.lines[0].saleId) ?? {};
    if (!campaign) continue;
    if (request.code !== undefined) found.codes.add(codeIdOf(campaign, request.code));
    if (!shared?.limitBy) continue;
    const identity = identityIn(request.claims, shared.limitBy);
    if (identity !== undefined) found.persons.set(request, pseudonymise(campaign, shared.limitBy, identity));
  }
  return found;
}

/** `isLocked`: the caller holds the locks of the sales and their campaigns, so nothing changes between the reads. */
export async function readOrderSnapshot(
  session: Session,
  requests: readonly BuyerRequest[],
  { pseudonymise, isLocked }: { pseudonymise: Pseudonymise; isLocked: boolean },
): Promise<OrderSnapshot> {
  const saleIds = saleIdsOf(linesOf(requests));
  const buyerIds = requests.map(({ buyerId }) => buyerId);
  // The sales are read before the orders. The other way round, a read with no lock could miss an order that commits
  // in between, and tell the retry of its own buyer that the sale is sold out.
  const [sales, now, usage] = await Promise.all([
    readSales(session, saleIds),
    readClock(session),
    readUsage(session, buyerIds, saleIds),
  ]);
  const { persons, codes } = findPersonsAndCodes(requests, sales, pseudonymise);
  // Most buyers in a rush have no order at all, and need no further look-up. With no lock, a request's own order
  // may commit just now and use up its code or its person's limit. So its key is looked up too, after those counts.
  const returning = new Set(usage.map(({ buyerId }) => buyerId));
  const mayBeRetry = (request: BuyerRequest): boolean =>
    returning.has(request.buyerId) || (!isLocked && (request.code !== undefined || persons.has(request)));
  const [personUnits, codeUsesLeft, releases, orders, cartIds] = await Promise.all([
    readPersonUnits(session, [...persons.values()]),
    readUsesLeft(session, codes),
    readRecentReleases(session, usage),
    readOrdersByKey(session, orderKeysOf(requests.filter(mayBeRetry))),
    readCartIdsByKey(
      session,
      requests.filter(({ isCart }) => isCart),
    ),
  ]);
  const carts = await readCarts(session, cartIds);
  return { now, sales, usage, personUnits, codeUsesLeft, releases, orders, carts, persons };
}
