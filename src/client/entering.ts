import { Problem } from './api.ts';
import type { BuyerApi } from './buyer-api.ts';
import type { BuyOptions } from './purchase.ts';
import { type RetryOptions, retry } from './retry.ts';
import { salePath } from './targets.ts';
import type { Entry } from './types.ts';

export interface EnterOptions
  extends Pick<BuyOptions, 'quantity' | 'metadata' | 'code' | 'expectedPrice'>,
    RetryOptions {
  /** Shows the image, a data URL, and gives what the buyer typed. An empty answer asks for another image. */
  solveCaptcha?: (challenge: { image: string; lastWasWrong: boolean }) => Promise<string>;
}

/** A repeat gets the same entry, so unlike a purchase this needs no key, and nothing is saved. */
export async function enter(api: BuyerApi, saleId: string, options: EnterOptions): Promise<Entry> {
  const { quantity, metadata, code, expectedPrice, solveCaptcha } = options;
  const post = <Reply>(what: string, json?: object): Promise<Reply> =>
    retry(() => api.call<Reply>('POST', `${salePath(saleId)}/${what}`, { json }), options);
  for (let solution: object | undefined; ; ) {
    try {
      return await post<Entry>('entries', { quantity, metadata, code, expectedPrice, ...solution });
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'challenge_failed' && solveCaptcha)) throw error;
      const { id, image } = await post<{ id: string; image: string }>('challenges');
      const answer = await solveCaptcha({ image, lastWasWrong: solution !== undefined });
      solution = answer ? { challengeId: id, answer } : undefined;
    }
  }
}
