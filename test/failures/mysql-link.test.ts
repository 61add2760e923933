import { expect } from 'chai';
import { audit, settled } from '../support/auditor.ts';
import type { Deployment } from '../support/deployment.ts';
import { type Aim, type Fault, ORDER_COMMIT } from '../support/fault-proxy.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import { together } from '../support/together.ts';
import { atOnce } from '../support/wait.ts';
import {
  countOrders,
  eventTypes,
  latestLog,
  NO_SWEEPER,
  PURCHASE,
  startBehindProxies,
  TRANSITION_COMMIT,
  timed,
  timeToSell,
} from './helpers.ts';

/** Orders the only unit, and breaks the link at its COMMIT. If `staysDown`, every other link goes with it. */
async function orderAcrossBrokenCommit(shop: Deployment, on: Aim['on'], fault: Fault, staysDown = false) {
  const { mysql } = await startBehindProxies(shop);
  const sale = await shop.sale({ quantity: 1 });
  const struck = mysql.strike({ at: ORDER_COMMIT, on, fault }).then(() => staysDown && mysql.breakAll(fault));
  const { result: answer, ms } = await timed(() => shop.order(sale, PURCHASE));
  await struck;
  return { mysql, sale, answer, note: `answered in ${ms} ms` };
}

function staysDownAfterCommit(on: Aim['on'], fault: Fault) {
  return async (shop: Deployment) => {
    const orders = on === 'reply' ? 1 : 0;
    const { mysql, sale, answer, note } = await orderAcrossBrokenCommit(shop, on, fault, true);
    bodyOf(answer, 202);
    expect(await countOrders(shop, sale)).to.equal(orders);
    expectProblem(await shop.poll(answer.attempt), 503, 'unavailable');

    mysql.heal();
    expect(await shop.outcome(answer.attempt)).to.include({ status: orders ? 'ordered' : 'refused' });
    expect(await audit(shop, sale, { repairs: orders ? [] : ['check_back'] })).to.equal(orders);
    return note;
  };
}

/** An instance that has sold, and whose pool is full of idle connections: each is a link that can go bad. */
async function startBusyInstance(shop: Deployment) {
  const started = await startBehindProxies(shop);
  const sale = await shop.sale({ quantity: 20 });
  const ticket = await shop.enqueue(sale);
  await shop.outcome(ticket);
  await settled(shop, sale);
  await atOnce(60, () => shop.read(`/items/${sale.sku}`));
  return { ...started, sale, ticket };
}

function outage(fault: Fault) {
  return async (shop: Deployment) => {
    const { mysql, instance, sale, ticket } = await startBusyInstance(shop);
    const requests = {
      'an order': () => shop.order(sale),
      'a poll': () => shop.poll(ticket),
      'a public read': () => shop.call('GET', `/v1/sales/${sale.id}`),
      "the operator's read": () => shop.admin('GET', `/sales/${sale.id}`),
    };
    mysql.breakAll(fault);
    const times: number[] = [];
    // Each wave comes while the one before it is waiting for MySQL, and so may queue behind it.
    const waves = [];
    for (let wave = 0; wave < 3; wave++) {
      for (const [what, request] of Object.entries(requests)) {
        waves.push(
          timed(request).then(({ result, ms }) => {
            expect(result.status, what).to.be.oneOf(what === 'an order' ? [503, 202] : [503]);
            times.push(ms);
          }),
        );
      }
      bodyOf(await shop.call('GET', '/readyz'));
    }
    await Promise.all(waves);

    mysql.heal();
    const resumed = await timeToSell(shop, sale, instance);
    expect(await audit(shop, sale, { repairs: ['check_back'] })).to.equal(2);
    return `slowest answer ${Math.max(...times)} ms, selling again after ${resumed} ms`;
  };
}

describe('a broken link to MySQL, with the sweeper out of the way', () => {
  together(NO_SWEEPER, {
    async 'cut before COMMIT arrives: no order, and the unit returns'(shop) {
      const { sale, answer, note } = await orderAcrossBrokenCommit(shop, 'request', 'cut');
      expectProblem(answer, 503, 'unavailable');
      expect(await latestLog(shop, sale)).to.include({ status: 'rolled_back', decidedBy: 'producer' });
      expect(await audit(shop, sale)).to.equal(0);
      return note;
    },

    async 'cut after COMMIT ran, before its reply: one order, and 201'(shop) {
      const { sale, answer, note } = await orderAcrossBrokenCommit(shop, 'reply', 'cut');
      expect((await shop.buy(sale, PURCHASE)).id).to.equal(bodyOf(answer, 201).id);
      expect(await audit(shop, sale)).to.equal(1);
      return note;
    },

    async "cut after a payment's COMMIT ran, before its reply: repeating it pays once"(shop) {
      const { mysql } = await startBehindProxies(shop);
      const sale = await shop.sale();
      const { id, total } = await shop.buy(sale);
      const pay = () => shop.admin('POST', `/orders/${id}/pay`, { paymentId: 'only', amount: total });
      const [first] = await Promise.all([pay(), mysql.strike({ at: TRANSITION_COMMIT, on: 'reply', fault: 'cut' })]);
      expectProblem(first, 503, 'unavailable');
      const paid = await shop.read(`/orders/${id}`);
      expect(paid).to.include({ status: 'paid', paymentId: 'only' });

      expect(bodyOf(await pay())).to.deep.equal(paid);
      expect(await shop.sql('SELECT accepted, refund FROM payments')).to.deep.equal([{ accepted: 1, refund: null }]);
      expect(await eventTypes(shop, id)).to.deep.equal(['order.created', 'order.paid']);
      expect(await audit(shop, sale)).to.equal(1);
    },

    'cut before COMMIT arrives, and MySQL stays down: 202, then refused': staysDownAfterCommit('request', 'cut'),
    'cut after COMMIT ran, and MySQL stays down: 202, then the order': staysDownAfterCommit('reply', 'cut'),
    'silent after COMMIT ran, and it stays so: 202, then the order': staysDownAfterCommit('reply', 'swallow'),
    'every link is cut: prompt refusals, then selling with no restart': outage('cut'),
    'every link is silent: answers in time, then selling with no restart': outage('swallow'),

    async 'every pooled link dies in silence, as in a failover, while new ones work'(shop) {
      const { mysql, instance, sale } = await startBusyInstance(shop);
      mysql.breakAll('swallow');
      mysql.heal();
      const resumed = await timeToSell(shop, sale, instance);
      expect(instance.stdout, 'it met a dead link').to.include('MySQL did not answer in time');
      // No dead link is left in the pool for a later request to find.
      await atOnce(60, () => shop.read(`/items/${sale.sku}`));
      await audit(shop, sale, { repairs: ['check_back'] });
      return `selling again after ${resumed} ms`;
    },
  });
});
