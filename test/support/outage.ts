import { expect } from 'chai';
import type { Purchase, Sale } from './client.ts';
import type { Deployment } from './deployment.ts';
import { expectProblem } from './http.ts';
import { atOnce, eventually } from './wait.ts';

const ANSWER_MS = 5000;
const RESUME_MS = 10_000;

async function timedOrder(shop: Deployment, sale: Sale, purchase?: Purchase) {
  const answer = await shop.order(sale, purchase);
  expect(answer.attempt.answeredAt! - answer.attempt.sentAt, 'ms to answer').to.be.below(ANSWER_MS);
  return answer;
}

/** Buys, and gives the order with the purchase that retries it. */
export async function win(shop: Deployment, sale: Sale, buyer = 'winner') {
  const purchase = { buyer, key: 'first' };
  return { purchase, order: await shop.buy(sale, purchase) };
}

export type Winner = Awaited<ReturnType<typeof win>>;

export async function expectUnavailable(shop: Deployment, sale: Sale) {
  expectProblem(await timedOrder(shop, sale), 503, 'unavailable');
}

export async function expectSameOrder(shop: Deployment, sale: Sale, { purchase, order }: Winner) {
  expect((await timedOrder(shop, sale, purchase)).body).to.include({ id: order.id });
}

/** While Redis or the broker is away: new buyers are refused in time, and a winner's retry still gets its order. */
export async function expectOutage(shop: Deployment, sale: Sale, winner: Winner) {
  await Promise.all([atOnce(2, () => expectUnavailable(shop, sale)), expectSameOrder(shop, sale, winner)]);
  await eventually(async () => expect(Object.values((await shop.read('/status')).servers)).to.include('down'));
  await Promise.all([expectUnavailable(shop, sale), expectSameOrder(shop, sale, winner)]);
}

/** Call it as the server returns. Buys one unit on each instance, and gives those orders. */
export async function expectSellingResumes(shop: Deployment, sale: Sale) {
  const returnedAt = performance.now();
  const orders = await Promise.all(shop.instances.map((via) => eventually(() => shop.buy(sale, { via }), RESUME_MS)));
  expect(performance.now() - returnedAt, 'ms until selling resumed').to.be.below(RESUME_MS);
  return orders;
}
