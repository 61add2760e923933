import { signal } from '@preact/signals';
import { type Order, Problem, type Progress } from '../../client/index.ts';
import { noticeLapse, shop } from './session.ts';

export type Stage =
  | Progress
  | { step: 'captcha'; image: string; lastWasWrong: boolean; answer(text: string): void }
  | { step: 'won'; order: Order }
  | { step: 'failed'; problem: Problem };

/** By sale. They live outside the pages, so a buyer keeps a place in line while looking around. */
export const stages = signal<Record<string, Stage | undefined>>({});

const underWay = new Map<string, AbortController>();

export function show(saleId: string, stage: Stage | undefined): void {
  stages.value = { ...stages.value, [saleId]: stage };
}

export function isUnderWay(stage: Stage | undefined): boolean {
  return stage !== undefined && stage.step !== 'won' && stage.step !== 'failed';
}

export async function buy(saleId: string, quantity: number | undefined): Promise<void> {
  if (underWay.has(saleId)) return;
  const leaving = new AbortController();
  underWay.set(saleId, leaving);
  show(saleId, { step: 'ordering' });
  try {
    const buying = shop.buy(saleId, {
      quantity,
      signal: leaving.signal,
      onProgress: (progress) => show(saleId, progress),
      solveCaptcha: (challenge) =>
        new Promise((answer) => {
          leaving.signal.addEventListener('abort', () => answer(''));
          show(saleId, { step: 'captcha', ...challenge, answer });
        }),
    });
    show(saleId, { step: 'won', order: await buying.catch(noticeLapse) });
  } catch (problem) {
    show(
      saleId,
      problem instanceof Problem && problem.code !== 'unauthorized' ? { step: 'failed', problem } : undefined,
    );
  } finally {
    underWay.delete(saleId);
  }
}

export function leave(saleId: string): void {
  underWay.get(saleId)?.abort();
}

/** For when the buyer changes. */
export function forgetPurchases(): void {
  for (const saleId of underWay.keys()) leave(saleId);
  stages.value = {};
}

/** Takes up a purchase that a reload cut short. */
export async function resume(saleId: string): Promise<void> {
  const terms = await shop.unfinished(saleId);
  if (terms) await buy(saleId, terms.quantity);
}
