import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as delay } from 'node:timers/promises';
import type { BrokerName } from '../../src/infra/broker/names.ts';
import { StripeStandIn } from '../support/stripe-stand-in.ts';
import { atOnce } from '../support/wait.ts';
import { askOwnAudit, awaitExpiries, buyTheRest, countRepairs, judge, sample, settle } from './auditor.ts';
import { Buyers } from './buyers.ts';
import { Caller } from './caller.ts';
import { liveUnitsOfCampaign } from './campaign-auditor.ts';
import { CampaignCrowd } from './campaign-crowd.ts';
import { Cluster, INSTANCES } from './cluster.ts';
import { shortFaults } from './faults.ts';
import { FollowUp } from './follow-up.ts';
import { LineCrowd } from './line-crowd.ts';
import { awaitLosers } from './line-judge.ts';
import { longOutages } from './long-outages.ts';
import { Operator } from './operator.ts';
import { Random } from './random.ts';
import { followFeed, readPaymentLists } from './readers.ts';
import { RunLog } from './run-log.ts';
import { dealFaults } from './schedule.ts';
import { StripeCrowd } from './stripe-crowd.ts';
import { awaitEqualLedgers } from './stripe-judge.ts';

const BUYERS_PER_INSTANCE = 200;
const BUYERS_AT_THE_GATE = 30;
const BUYERS_OF_CARTS = 30;
const BUYERS_IN_LINES = 20;
const BUYERS_AT_STRIPE = 6;
/** Several outages in a row are shorter than this. */
const LONGEST_STANDSTILL_SECONDS = 180;

/** The run goes on until it has reached `seconds`, `faults` and `orders`, or has seen a violation. */
export interface Plan {
  seed: number;
  broker: BrokerName;
  seconds: number;
  faults: number;
  orders: number;
  /** The names of faults that are dealt first. The run goes on until they have struck, too. */
  first?: string[];
  /** Spares a short run the minute for which the orders of its last outage stay unpaid. */
  cutsGrace?: boolean;
}

export type Report = Awaited<ReturnType<typeof runChaos>>;
type Progress = (log: RunLog, seconds: number) => void;

export async function runChaos(plan: Plan, eachSecond: Progress = () => {}) {
  const log = new RunLog();
  const cluster = new Cluster();
  const stream = (name: string) => new Random(plan.seed, name);
  const receivers = stream('webhooks');
  const stripe = new StripeStandIn(() => receivers.pick(cluster.slots.filter(({ pool }) => pool)).url);
  try {
    await cluster.open(plan.broker, log, await stripe.open());
    const caller = new Caller(cluster.slots, log, stream('retries'));
    const followUp = new FollowUp(caller, log, stream('followUp'));
    const buyers = new Buyers(caller, log, stream('buyers'), followUp);
    const operator = new Operator(caller, log, stream('operator'));
    const campaigns = new CampaignCrowd(caller, log, stream('campaigns'));
    await operator.open();

    const ownDelay = monitorEventLoopDelay();
    ownDelay.enable();
    const end = new AbortController();
    const over = end.signal;
    const lastOrder = new AbortController();
    const reading = log.watch('the feed', () => followFeed(caller, log, lastOrder.signal));
    const kinds = [...shortFaults(cluster), ...longOutages(cluster, log, operator.openSales)];
    const working = Promise.all([
      dealFaults({ kinds, first: plan.first ?? [], slots: cluster.slots }, log, stream('faults'), over),
      log.watch('the operator', () => operator.work(over)),
      log.watch('the campaigns', () => campaigns.work(BUYERS_OF_CARTS, over)),
      log.watch('the lines', () => new LineCrowd(caller, log, stream('lines')).work(BUYERS_IN_LINES, over)),
      log.watch('paying at Stripe', () =>
        new StripeCrowd(caller, log, stream('stripe'), stripe).work(BUYERS_AT_STRIPE, over),
      ),
      log.watch('sampling', () => sample(cluster, log, operator.openSales, over)),
      atOnce(INSTANCES * BUYERS_PER_INSTANCE, (index) =>
        log.watch('a buyer', () => buyers.queueAt(cluster.slots[index % INSTANCES]!, operator.openSales, over)),
      ),
      atOnce(BUYERS_AT_THE_GATE, (index) =>
        log.watch('a buyer', () => buyers.queueAtGate(cluster.slots[index % INSTANCES]!, operator.openSales, over)),
      ),
    ]);
    const seconds = await untilDone(plan, log, eachSecond);
    end.abort();
    await working;
    await Promise.all([followUp.finish(), log.watch('the operator', () => operator.stopExpiries())]);
    await log.watch('expiry', () => awaitExpiries(cluster, log, plan.cutsGrace));

    let unitsBoughtAfter = 0;
    await log.watch('buying the rest', async () => {
      unitsBoughtAfter = await buyTheRest(cluster, log, buyers, operator);
      await campaigns.buyTheRest((offer) => liveUnitsOfCampaign((...query) => cluster.sql(...query), offer));
    });
    await log.watch('ending the entries', () => awaitLosers((...query) => cluster.sql(...query)));
    await log.watch('the ledgers', () => awaitEqualLedgers((...query) => cluster.sql(...query), stripe.ledger, log));
    lastOrder.abort();
    await Promise.all([reading, log.watch('the lists of payments', () => readPaymentLists(caller, log))]);
    ownDelay.disable();
    const ownDelayMs = ownDelay.max / 1e6;

    await log.watch('settling', () => settle(cluster));
    await Promise.all([judge(cluster, log), log.watch('doorbuster audit', () => askOwnAudit(cluster))]);
    return { log, seconds, unitsBoughtAfter, ownDelayMs, repairs: await countRepairs(cluster) };
  } finally {
    stripe.server.close();
    await cluster.close();
  }
}

async function untilDone(plan: Plan, log: RunLog, eachSecond: Progress) {
  const began = performance.now();
  let lastProgress = { orders: 0, seconds: 0 };
  for (;;) {
    await delay(1000);
    const seconds = Math.round((performance.now() - began) / 1000);
    if (log.orders > lastProgress.orders) lastProgress = { orders: log.orders, seconds };
    else if (seconds - lastProgress.seconds > LONGEST_STANDSTILL_SECONDS) {
      log.violations.push(`no order was placed for ${LONGEST_STANDSTILL_SECONDS} s`);
    }
    eachSecond(log, seconds);
    const reached =
      seconds >= plan.seconds &&
      log.faults.total >= plan.faults &&
      log.orders >= plan.orders &&
      log.atStripe.counts.paid;
    const haveStruck = plan.first?.every((name) => name in log.faults.counts) ?? true;
    if ((reached && haveStruck) || log.violations.length > 0) return seconds;
  }
}
