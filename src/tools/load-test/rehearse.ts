import { randomUUID } from 'node:crypto';
import type { Database } from '../../../db/database.ts';
import {
  insertRehearsals,
  markRunning,
  REHEARSAL_SKU,
  readAbandoned,
  removeRehearsal,
} from '../../../db/rehearsals.ts';
import { SetupError } from '../../infra/setup-error.ts';
import { Buyers } from './buyers.ts';
import type { Victim } from './chaos-stack.ts';
import { checkInstance } from './check-instance.ts';
import type { Login } from './crowd.ts';
import { auditOnceSettled, compareOrders } from './judge.ts';
import { closeAndAwait, compareDraws } from './rehearse-draw.ts';
import type { Kill, Report } from './report.ts';

const STALL_SECONDS = 90;
const LONGEST_RUN_MS = 24 * 3600_000;

export interface RehearsalPlan {
  urls: string[];
  adminToken: string;
  login: Login;
  sweepAfterSeconds: number;
  buyers: number;
  units: number;
  /** More than one are a campaign, whose capacity is `units`. */
  sales: number;
  /** With more than one, each buyer orders a cart with one unit of so many sales. */
  lines: number;
  /** The buyers enter a draw for the units, which is then closed and checked. */
  isDraw: boolean;
  connections: number;
  victims: Victim[];
  signal: AbortSignal;
  /** Leaves the sale for the next rehearsal to remove. */
  keep: boolean;
  onOpen(saleId: string): void;
}

/** Opens the sales, rushes them, judges them, and, unless they are to be kept, removes them whatever happens. */
export function rehearse(database: Database, plan: RehearsalPlan): Promise<Report> {
  const saleIds = Array.from({ length: plan.sales }, () => randomUUID());
  const rehearsals = saleIds.map((id) => ({ id, sku: REHEARSAL_SKU + id }));
  const id = saleIds[0] as string;
  return database.use(async (held) => {
    for (const rehearsal of rehearsals) await markRunning(held, rehearsal);
    for (const abandoned of await readAbandoned(held)) {
      console.error(`Removing sale ${abandoned.id}, which an earlier rehearsal left.`);
      await removeRehearsal(database, abandoned);
    }
    try {
      await database.transaction((session) => insertRehearsals(session, rehearsals, plan));
      for (const url of plan.urls) await checkInstance(url, id, plan.adminToken, plan.login);
      plan.onOpen(id);
      return await rushAndJudge(database, saleIds, plan);
    } finally {
      if (!plan.keep) {
        console.error('Cleaning up.');
        for (const rehearsal of rehearsals) await removeRehearsal(database, rehearsal);
      }
    }
  }, LONGEST_RUN_MS);
}

async function rushAndJudge(database: Database, saleIds: string[], plan: RehearsalPlan): Promise<Report> {
  const { buyers, units, connections } = plan;
  console.error(
    `Rushing sale ${saleIds[0]}${saleIds.length > 1 ? ' and its campaign' : ''}: ${buyers} buyers for ${units} units.`,
  );
  const failure = new AbortController();
  const crowd = new Buyers({ ...plan, saleIds, signal: AbortSignal.any([plan.signal, failure.signal]) });
  const progress = watch(crowd, plan, failure);
  const startedAt = performance.now();
  const kills = await sendInWaves(crowd, plan, failure).finally(() => clearInterval(progress));
  const seconds = secondsSince(startedAt);

  if (plan.isDraw) console.error('Drawing.');
  const expected = winnersOf(plan) * plan.lines;
  const drawing = plan.isDraw && (await closeAndAwait(database, saleIds, Math.min(expected, crowd.told), plan.signal));

  console.error('Auditing.');
  const audited = new Set<string>();
  for (const saleId of saleIds) {
    for (const problem of await auditOnceSettled(database, saleId, plan.sweepAfterSeconds, plan.signal))
      audited.add(problem);
  }
  const { stored, problems } = await (drawing ? compareDraws : compareOrders)(database, saleIds, crowd, expected);
  problems.push(...audited);
  const { latencyMicros: latency, refusals, retries, lastOrderAt } = crowd;
  const toldPerSecond = lastOrderAt && Math.round(((drawing ? crowd.told : stored) * 1000) / (lastOrderAt - startedAt));
  return {
    ok: problems.length === 0,
    buyers,
    units,
    connections,
    seconds,
    orders: stored,
    ordersPerSecond: drawing ? Math.round(stored / drawing.secondsToOrders) : toldPerSecond,
    ...(drawing && { draw: { entries: crowd.told, entriesPerSecond: toldPerSecond, ...drawing } }),
    buyersPerSecond: Math.round(buyers / seconds),
    refusals,
    retries,
    latencyMs: { p50: latency.percentile(50) / 1000, p99: latency.percentile(99) / 1000, max: latency.max / 1000 },
    kills,
    problems,
  };
}

function winnersOf({ buyers, units, lines }: RehearsalPlan): number {
  return Math.min(buyers, Math.floor(units / lines));
}

/** Each victim dies half-way through a wave of its own, so no restart is slow enough for the units to run out first. */
async function sendInWaves(crowd: Buyers, plan: RehearsalPlan, failure: AbortController): Promise<Kill[]> {
  const startedAt = performance.now();
  const wave = Math.floor(winnersOf(plan) / (plan.victims.length + 1));
  const kills: Kill[] = [];

  async function kill(victim: Victim): Promise<void> {
    const killedAt = performance.now();
    const moment = { part: victim.name, atSeconds: secondsSince(startedAt), ordered: crowd.told };
    console.error(`Killing ${victim.name}.`);
    await victim.crash();
    kills.push({ ...moment, downSeconds: secondsSince(killedAt) });
  }

  for (const [index, victim] of plan.victims.entries()) {
    let back: Promise<void> | undefined;
    try {
      await crowd.send(index * wave, (index + 1) * wave, () => {
        if (crowd.toldIds.size >= (index + 0.5) * wave) back ??= kill(victim).catch((error) => failure.abort(error));
      });
    } finally {
      await back;
    }
  }
  await crowd.send(plan.victims.length * wave, plan.buyers);
  return kills;
}

/** Shows progress, and gives up when there is none. */
function watch(crowd: Buyers, { buyers, isDraw }: RehearsalPlan, failure: AbortController): NodeJS.Timeout {
  let decided = 0;
  let idleSeconds = 0;
  return setInterval(() => {
    idleSeconds = crowd.decided === decided ? idleSeconds + 1 : 0;
    decided = crowd.decided;
    console.error(`${decided} of ${buyers} buyers answered, ${crowd.told} ${isDraw ? 'entries' : 'orders'}`);
    if (idleSeconds < STALL_SECONDS) return;
    failure.abort(new SetupError(`No buyer got a final answer for ${STALL_SECONDS} s. Check the instance's log.`));
  }, 1000);
}

function secondsSince(moment: number): number {
  return Math.ceil(performance.now() - moment) / 1000;
}
