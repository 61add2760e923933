import { setTimeout as delay } from 'node:timers/promises';
import { ADMIN_TOKEN } from '../support/tokens.ts';
import type { Caller } from './caller.ts';
import { type RunLog, STRIPE_CAMPAIGN } from './run-log.ts';

const PAGE = 1000;
const PAUSE_MS = 50;

async function readPage(caller: Caller, list: string, after?: string) {
  const path = `/v1/admin/${list}${list.includes('?') ? '&' : '?'}limit=${PAGE}${after ? `&after=${after}` : ''}`;
  return (await caller.insist({ method: 'GET', path, token: ADMIN_TOKEN })).body;
}

/** Follows `next` on any instance, as a shop would, until it finds the end of the feed after `over`. */
export async function followFeed(caller: Caller, log: RunLog, over: AbortSignal) {
  let after: string | undefined;
  let lastId = 0;
  for (;;) {
    const wasOver = over.aborted;
    const { data: events, next } = await readPage(caller, 'events', after);
    const seenAt = performance.now();
    for (const { id, type, data } of events) {
      if (Number(id) <= lastId) log.violations.push(`event ${id} came after event ${lastId}`);
      lastId = Number(id);
      log.events.add(type);
      if (data.sku === STRIPE_CAMPAIGN) continue;
      if (type.startsWith('entry.')) {
        log.entryEvents.set(data.id, [...(log.entryEvents.get(data.id) ?? []), data.status]);
        continue;
      }
      const history = log.historyOf(data.id);
      if (type === 'payment.unmatched') history.unmatched.announced.push(data.payment.paymentId);
      else if (type === 'payment.refund_due') history.events.push({ name: data.refund.paymentId, seenAt });
      else {
        const status = type === 'order.created' ? 'unpaid' : type.replace('order.', '');
        if (data.status !== status) log.violations.push(`event ${id}, ${type}, says ${data.status}`);
        history.events.push({ name: status, seenAt });
      }
    }
    if (wasOver && events.length === 0) return;
    after = next;
    if (events.length < PAGE) await delay(PAUSE_MS);
  }
}

async function* readList(caller: Caller, list: string) {
  let after: string | undefined;
  do {
    const { data, next } = await readPage(caller, list, after);
    yield* data;
    after = next;
  } while (after);
}

export async function readPaymentLists(caller: Caller, log: RunLog) {
  for await (const { orderId, paymentId } of readList(caller, 'refunds')) {
    log.historyOf(orderId).refunds.push(paymentId);
  }
  for await (const { orderId, paymentId } of readList(caller, 'payments?status=unmatched')) {
    log.historyOf(orderId).unmatched.listed.push(paymentId);
  }
}
