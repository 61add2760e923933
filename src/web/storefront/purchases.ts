// The state of each purchase on this page. Only `buy`, which a tap calls, starts one. `resume` finds out what happened.
import { signal } from '@preact/signals';
import { type Order, Problem, type Recovery, type Terms } from '../../client/index.ts';
import { retry } from '../../client/retry.ts';
import { isLive } from '../../client/retry-rule.ts';
import { storage } from '../shared/page.ts';
import { asBuyer, buyerId, shop } from './session.ts';
import { buyFrom, recoverFrom } from './subjects.ts';

const OWN_PURCHASES = 'doorbuster:purchases-of-this-tab';

export type Stage =
  | { step: 'ordering' | 'queued' | 'retrying' }
  | { step: 'captcha'; image: string; lastWasWrong: boolean; placeLost: boolean; answer(text: string): void }
  | { step: 'waiting'; position: number; placeLost: boolean; startsAt?: string; terms: Terms; offline?: boolean }
  /** An order request got no answer, and the page is finding out whether it made an order. */
  | { step: 'checking'; offline: boolean }
  | { step: 'won'; order: Order }
  | { step: 'refused'; problem: Problem; terms: Terms }
  | { step: 'left' }
  | { step: 'not_ordered'; terms: Terms }
  /** The buyer joined the line in another tab, which may have been closed. */
  | { step: 'in_line_elsewhere'; terms: Terms };

const UNDER_WAY: Stage['step'][] = ['ordering', 'queued', 'retrying', 'captcha', 'waiting', 'checking'];

/** By buyer and subject. They live outside the pages, so a buyer keeps a place in line while looking around. */
const stages = signal<Record<string, Stage | undefined>>({});
const running = new Map<string, { leaving: AbortController; ended: Promise<void> }>();
/** Outlives a reload, but belongs to one tab. */
const tabStore = storage('sessionStorage');

function nameOf(subject: string, buyer = buyerId.value): string {
  return `${subject}:${buyer}`;
}

function show(name: string, stage: Stage | undefined): void {
  stages.value = { ...stages.peek(), [name]: stage };
}

/** The purchases that were started by a tap in this tab, and have not ended. */
function ownPurchases(): string[] {
  return tabStore.getItem(OWN_PURCHASES)?.split('\n') ?? [];
}

function setOwn(name: string, isOwn: boolean): void {
  const others = ownPurchases().filter((other) => other && other !== name);
  tabStore.setItem(OWN_PURCHASES, (isOwn ? [...others, name] : others).join('\n'));
}

export function stageOf(subject: string): Stage | undefined {
  return stages.value[nameOf(subject)];
}

export function isUnderWay(stage: Stage | undefined): boolean {
  return stage !== undefined && UNDER_WAY.includes(stage.step);
}

export function dismiss(subject: string): void {
  show(nameOf(subject), undefined);
}

/** Runs one task at a time for each buyer and subject, and shows the stage in which it ends. */
function run(subject: string, task: (name: string, signal: AbortSignal) => Promise<Stage | undefined>): void {
  const name = nameOf(subject);
  if (running.has(name)) return;
  const leaving = new AbortController();
  async function end(): Promise<void> {
    let stage: Stage | undefined;
    let goesOnAfterSignIn = false;
    try {
      stage = await asBuyer(() => task(name, leaving.signal));
    } catch (problem) {
      if (leaving.signal.aborted) stage = { step: 'left' };
      else if (!(problem instanceof Problem)) reportError(problem);
      else if (problem.code === 'unauthorized') goesOnAfterSignIn = true;
      else stage = { step: 'refused', problem, terms: {} };
    }
    if (!goesOnAfterSignIn) setOwn(name, false);
    running.delete(name);
    show(name, stage);
  }
  running.set(name, { leaving, ended: end() });
}

async function purchase(subject: string, terms: Terms, name: string, signal: AbortSignal): Promise<Stage | undefined> {
  setOwn(name, true);
  show(name, { step: 'ordering' });
  try {
    const order = await buyFrom(subject, {
      ...terms,
      signal,
      onProgress(progress) {
        const stage = stages.peek()[name];
        if (progress.step === 'waiting') show(name, { ...progress, terms });
        else if (progress.step === 'retrying' && stage?.step === 'waiting') show(name, { ...stage, offline: true });
        // Each retry would otherwise flash "Placing your order…".
        else if (progress.step !== 'ordering' || stage?.step !== 'retrying') show(name, { step: progress.step });
      },
      solveCaptcha: (challenge) =>
        new Promise((answer) => {
          if (signal.aborted) answer('');
          signal.addEventListener('abort', () => answer(''));
          show(name, { step: 'captcha', ...challenge, answer });
        }),
    });
    return { step: 'won', order };
  } catch (problem) {
    if (!(problem instanceof Problem) || problem.code === 'unauthorized') throw problem;
    if (!problem.passing) return { step: 'refused', problem, terms };
    const recovery = await recover(subject, name, signal);
    // The line could not be reached for longer than it keeps a place.
    return recovery?.status === 'waiting' ? { step: 'not_ordered', terms } : stageAfter(recovery);
  }
}

/** Asks until the service answers, however long that takes. */
async function recover(subject: string, name: string, signal: AbortSignal): Promise<Recovery | undefined> {
  // With nothing to look up, the answer comes before this timer.
  const timer = setTimeout(() => show(name, { step: 'checking', offline: false }));
  function onProgress(): void {
    clearTimeout(timer);
    show(name, { step: 'checking', offline: true });
  }
  const ask = (): Promise<Recovery | undefined> =>
    name === nameOf(subject) ? recoverFrom(subject) : Promise.reject(new Problem({ code: 'unauthorized' }));
  try {
    return await retry(ask, { patienceMs: Number.POSITIVE_INFINITY, signal, onProgress });
  } finally {
    clearTimeout(timer);
  }
}

function stageAfter(recovery: Recovery | undefined): Stage | undefined {
  if (!recovery) return undefined;
  if (recovery.status === 'ordered') return stageWith(recovery.order);
  return { step: recovery.status === 'waiting' ? 'in_line_elsewhere' : 'not_ordered', terms: recovery.terms };
}

/** Whether to announce the order as just won. One that is paid for, cancelled or expired only gets its card. */
export function isJustWon(order: Order): boolean {
  return isLive(order) && order.paymentId === null;
}

function stageWith(order: Order): Stage | undefined {
  return isJustWon(order) ? { step: 'won', order } : undefined;
}

export function buy(subject: string, terms: Terms): void {
  run(subject, (name, signal) => purchase(subject, terms, name, signal));
}

/**
 * Finds out what became of a purchase that was cut short. One that this same tab was waiting with goes on waiting, with
 * its key, quantity and price: a reload, or a phone that drops the page while locked, does not take the buyer out of line.
 */
export function resume(subject: string): void {
  run(subject, async (name, signal) => {
    const shown = stages.peek()[name];
    const recovery = await recover(subject, name, signal);
    if (recovery?.status === 'waiting' && ownPurchases().includes(name)) {
      return purchase(subject, recovery.terms, name, signal);
    }
    // The buyer may have been on another page when the purchase ended.
    return stageAfter(recovery) ?? (shown?.step === 'left' || shown?.step === 'in_line_elsewhere' ? undefined : shown);
  });
}

/** For whichever page a reload or a new sign-in lands on. */
export function resumeOwnPurchases(): void {
  for (const name of ownPurchases()) {
    const [subject = ''] = name.split(':');
    if (name === nameOf(subject)) resume(subject);
  }
}

/** The buyer has this order on the screen, so the next tap is a new purchase. */
export function acknowledge(order: Order): void {
  const name = nameOf(order.saleId, order.buyerId);
  // A running task finds the order by itself.
  if (!running.has(name) && shop.acknowledge(order)) show(name, stageWith(order));
}

export async function leave(subject: string): Promise<void> {
  const task = running.get(nameOf(subject));
  task?.leaving.abort();
  await task?.ended;
}

/** Goes on waiting with other terms. The service keeps the place meanwhile. */
export async function changeTerms(subject: string, terms: Terms): Promise<void> {
  await leave(subject);
  if (stageOf(subject)?.step === 'left') buy(subject, terms);
}

/** For a buyer who signs out. */
export function leaveAll(): void {
  for (const { leaving } of running.values()) leaving.abort();
}
