import { setTimeout } from 'node:timers/promises';
import { expect } from 'chai';
import { v7 } from 'uuid';
import { Database } from '../../db/database.ts';
import { settleLogs } from '../../producers/check-back.ts';
import { SharedMessage } from '../../producers/shared-message.ts';
import { MessageChoice } from '../../src/features/ordering/message-choice.ts';
import { audit, settled } from '../support/auditor.ts';
import { useDeployment, withDeployment } from '../support/deployment.ts';
import { ORDER_COMMIT } from '../support/fault-proxy.ts';
import { atOnce } from '../support/wait.ts';
import { killWhen, NO_SWEEPER, startBehindProxies, stockLogs } from './helpers.ts';

describe('A message that several groups share', () => {
  describe('by itself', () => {
    const shop = useDeployment({ broker: 'embedded', instances: 0 });
    let database: Database;
    before(() => {
      database = new Database(shop.settings.DATABASE_URL!);
    });
    after(() => database.close());

    /** Sends a message for four groups, of which two join. */
    async function sendForTwo() {
      const calls: string[] = [];
      let named: string[] = [];
      const sendHalf = async (body) => {
        named = JSON.parse(body).stockLogIds;
        calls.push('half');
        return { commit: async () => void calls.push('commit'), rollback: async () => void calls.push('rollback') };
      };
      const sale: any = { id: v7(), sku: 'kettle' };
      const message = new SharedMessage({ database, broker: { sendHalf }, clock: Date } as any, [sale], 4);
      const reports = [message.join(), message.join()];
      await Promise.all([message.send(), message.send()]);
      const taken = reports.map(() => message.takeLog(sale).id);
      return { message, calls, named, reports, taken, sale };
    }

    for (const [outcomes, expected] of [
      [
        ['commit', 'rollback'],
        ['half', 'commit'],
      ],
      [
        ['rollback', 'rollback'],
        ['half', 'rollback'],
      ],
      [['commit', 'unknown'], ['half']],
    ] as const) {
      it(`is "${expected.join(', ')}" after groups that end in ${outcomes.join(' and ')}, and keeps no unused log`, async () => {
        const { message, calls, named, reports, taken, sale } = await sendForTwo();
        for (const [index, report] of reports.entries()) report(outcomes[index]);
        await message.ended;
        expect(calls).to.deep.equal(expected);
        expect(named).to.have.length(4).and.include.members(taken);
        expect((await stockLogs(shop, sale)).map(({ id }) => id)).to.deep.equal(taken);
      });
    }

    it('is chosen only in a rush, and only for sales that the last message was used for', () => {
      const choice = new MessageChoice({} as any);
      const sales = Array.from({ length: 200 }, (_, index): any => ({ id: `sale ${index}`, sku: 'kettle' }));
      const isShared = (wanted, unanswered) => {
        const message = choice.next(wanted, unanswered);
        message.join();
        for (const sale of wanted) message.takeLog(sale);
        return message.isOpen;
      };
      const [two, other] = [sales.slice(0, 2), sales.slice(2, 3)];
      expect([isShared(two, 1), isShared(two, 1), isShared(two, 500)]).to.deep.equal([false, false, true]);
      expect([isShared(other, 500), isShared(other, 500)]).to.deep.equal([false, true]);
      expect([isShared(sales, 500), isShared(sales, 500)]).to.deep.equal([false, false]);
    });

    it('is checked back as unknown while one stock log is pending, though another is committed', async () => {
      const { named, taken } = await sendForTwo();
      const checkBack = () => settleLogs({ database, holds: { drop: async () => {} } } as any, named, 'check_back');
      await shop.sql('UPDATE stock_logs SET deadline = deadline + INTERVAL 1 HOUR WHERE id IN (?)', named);
      await shop.sql("UPDATE stock_logs SET status = 'committed' WHERE id = ?", taken[0]);
      expect(await checkBack()).to.equal('unknown');
      await shop.sql('UPDATE stock_logs SET deadline = created_at WHERE id IN (?)', named);
      expect(await checkBack()).to.equal('commit');
    });
  });

  it(
    'is delivered by the check-back when its instance dies in a rush, with the unused stock logs rolled back',
    withDeployment(NO_SWEEPER, async (shop) => {
      const { mysql, instance } = await startBehindProxies(shop, 'api');
      const sale = await shop.sale({ quantity: 60 });
      await shop.buy(sale);
      const held = mysql.strike({ at: ORDER_COMMIT, on: 'reply', fault: 'stall' });
      // All arrive while the instance is frozen, so that its next group is part of a rush.
      await atOnce(40, () => shop.call('GET', '/healthz'));
      instance.signal('SIGSTOP');
      const answers = atOnce(40, () => shop.order(sale).catch((error) => error));
      await setTimeout(500);
      instance.signal('SIGCONT');
      await killWhen(held, instance);
      await answers;

      await shop.start();
      await settled(shop, sale);
      const logs = await stockLogs(shop, sale);
      expect(logs[1]).to.include({ status: 'committed', stock: 'consumer', sales: 'consumer' });
      expect(logs.at(-1)).to.include({ status: 'rolled_back', decidedBy: 'check_back' });
      expect(await audit(shop, sale, { repairs: ['check_back'] })).to.be.above(1);
    }),
  );
});
