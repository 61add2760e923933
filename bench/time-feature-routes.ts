// The median milliseconds of the routes of campaigns, carts, entries, gates and keys. Stripe's have a scenario of their own.
import { randomUUID } from 'node:crypto';
import { tokenSigner } from '../src/tools/load-test/crowd.ts';
import { createCall } from './call.ts';
import { openCampaign, STOCK, TIERS, timeOrders } from './campaign-crowds.ts';
import { openDraw } from './fill.ts';
import type { Bench, Figures } from './scenario.ts';
import { medianTimes, TIMES } from './time-routes.ts';

interface Created {
  id: string;
  total: number;
}

/** One token for each time that a route is called. */
function newTokens(bench: Bench): string[] {
  const sign = tokenSigner(bench);
  return Array.from({ length: TIMES }, () => sign(randomUUID()));
}

async function timeCampaign(bench: Bench): Promise<Figures> {
  const call = createCall(bench);
  const crowd = await openCampaign(bench, TIERS, { capacity: STOCK });
  await timeOrders(bench, crowd);
  const path = `/admin/campaigns/${crowd.campaign}`;
  const lines = crowd.saleIds.map((saleId) => ({ saleId }));
  const [payers, leavers] = [newTokens(bench), newTokens(bench)];
  const carts: Created[] = [];
  const unwanted = await Promise.all(leavers.map((token) => call<Created>('POST', '/carts', { lines }, token)));
  const payBy = new Date(Date.now() + 3_600_000);
  return medianTimes({
    'buy a cart': async (index) => carts.push(await call('POST', '/carts', { lines }, payers[index])),
    'read a cart': (index) => call('GET', `/carts/${carts[index]?.id}`, undefined, payers[index]),
    "list a buyer's carts": (index) => call('GET', '/carts', undefined, payers[index]),
    'list orders of a cart': (index) => call('GET', `/admin/orders?cartId=${carts[index]?.id}`),
    'extend a cart': (index) => call('POST', `/admin/carts/${carts[index]?.id}/extend`, { payBy }),
    'pay a cart': (index) => {
      const { id, total } = carts[index] as Created;
      return call('POST', `/admin/carts/${id}/pay`, { paymentId: id, amount: total });
    },
    'cancel a cart': (index) => call('POST', `/carts/${unwanted[index]?.id}/cancel`, {}, leavers[index]),
    'list campaigns': () => call('GET', '/admin/campaigns'),
    'read a campaign': () => call('GET', path),
    'list orders of a campaign': () => call('GET', `/admin/orders?campaign=${crowd.campaign}`),
    "a campaign's report": () => call('GET', `${path}/report`),
    'change a capacity': (index) => call('PATCH', path, { capacity: STOCK + (index % 2) }),
    "change a campaign's sales": (index) => call('PATCH', `${path}/sales`, { paused: index % 2 === 1 }),
    'add a code': (index) => call('POST', `${path}/codes`, { codes: [`PRESALE-${index}`] }),
    'list codes': () => call('GET', `${path}/codes`),
    'revoke a code': (index) => call('PATCH', `${path}/codes/PRESALE-${index}`, { revoked: true }),
    'end a campaign': () => call('POST', `${path}/end`),
  });
}

async function timeDrawAndGate(bench: Bench): Promise<Figures> {
  const call = createCall(bench);
  const [draw, gated] = [await bench.operator.openSale(5, openDraw()), await bench.operator.openSale(50, { gate: {} })];
  const [entrants, others] = [newTokens(bench), newTokens(bench)];
  const enter = (token?: string): Promise<Created> => call('POST', `/sales/${draw}/entries`, {}, token);
  const [entries, rejected] = [[] as Created[], await Promise.all(others.map(enter))];
  return medianTimes({
    'enter a draw': async (index) => entries.push(await enter(entrants[index])),
    'read an entry': (index) => call('GET', `/entries/${entries[index]?.id}`, undefined, entrants[index]),
    "list a buyer's entries": (index) => call('GET', '/entries', undefined, entrants[index]),
    'list entries': () => call('GET', `/admin/entries?saleId=${draw}`),
    "a draw's figures": () => call('GET', `/admin/sales/${draw}/entry-stats`),
    'read a draw': () => call('GET', `/sales/${draw}/draw`),
    'withdraw an entry': (index) => call('POST', `/entries/${entries[index]?.id}/withdraw`, {}, entrants[index]),
    'reject an entry': (index) => call('POST', `/admin/entries/${rejected[index]?.id}/reject`),
    'ask for a pass': (index) => call('POST', `/sales/${gated}/passes`, {}, entrants[index]),
    "a waiting room's figures": () => call('GET', `/admin/sales/${gated}/waiting-room`),
  });
}

function timeKeys(bench: Bench): Promise<Figures> {
  const call = createCall(bench);
  const keys: Created[] = [];
  return medianTimes({
    'create a key': async () => keys.push(await call('POST', '/admin/keys', { name: randomUUID(), role: 'viewer' })),
    'list keys': () => call('GET', '/admin/keys'),
    'revoke a key': (index) => call('POST', `/admin/keys/${keys[index]?.id}/revoke`),
    'list actions': () => call('GET', '/admin/actions'),
  });
}

export async function timeFeatureRoutes(bench: Bench): Promise<Figures> {
  return { ...(await timeCampaign(bench)), ...(await timeDrawAndGate(bench)), ...(await timeKeys(bench)) };
}
