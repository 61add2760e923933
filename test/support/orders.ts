import { expect } from 'chai';
import type { Deployment } from './deployment.ts';
import { type Answer, bodyOf, expectProblem } from './http.ts';
import { eventually } from './wait.ts';

/** An operator's view of an order that has no `shopMetadata`, as its buyer and the events show it. */
export function withoutShopMetadata({ shopMetadata, ...order }) {
  expect(shopMetadata ?? null).to.equal(null);
  return order as any;
}

export async function reread(shop: Deployment, order: { id: string }) {
  return withoutShopMetadata(await shop.read(`/orders/${order.id}`));
}

/** The order in the answer to a transition, whoever took it. */
export function orderIn(answer: Answer) {
  return withoutShopMetadata(bodyOf(answer));
}

export function untilExpired(shop: Deployment, order: { id: string }) {
  return eventually(async () => expect(await reread(shop, order)).to.include({ status: 'expired' }));
}

export async function refundsOf(shop: Deployment, order: { id: string }, status = 'due') {
  const { data } = await shop.read(`/refunds?status=${status}&limit=1000`);
  return data.filter(({ orderId }) => orderId === order.id);
}

/** Checks that a payment was answered as due for refund, and is the only one listed so for its order. */
export async function expectRefundDue(shop: Deployment, order: any, answer: Answer, reason: string) {
  expectProblem(answer, 409, 'refund_due');
  const refunds = await refundsOf(shop, order);
  expect(refunds).to.have.lengthOf(1);
  expect(refunds[0]).to.include({ reason, amount: order.total, currency: order.currency, refundedAt: null });
  return refunds[0];
}

/** Follows the feed from `after` until a page is empty. */
export async function follow(shop: Deployment, after: string, { limit = 1000, via = shop.instances[0] } = {}) {
  const events: any[] = [];
  for (let next = after; ; ) {
    const page = bodyOf(await shop.admin('GET', `/events?after=${next}&limit=${limit}`, undefined, { via }));
    expect(page.data.length).to.be.at.most(limit);
    if (page.data.length === 0) return { events, next: page.next as string };
    events.push(...page.data);
    next = page.next;
  }
}
