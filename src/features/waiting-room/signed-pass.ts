import type { Pass } from '../../domain/pass.ts';

const TAG_LENGTH = 8;

/** What a buyer is handed. It opens each sale of its scope, except those in which others waited ahead of the buyer. */
export interface SignedPass extends Pass {
  buyerId: string;
  /** The ends of the ids of the sales that it does not open. */
  except?: string;
  /** The one sale that it opens. It is set instead of `except` when that list would be too long. */
  only?: string;
}

/** From the `except` of the room's record of a pass. */
export function restrictionOf(saleId: string, except: string): Pick<SignedPass, 'except' | 'only'> {
  if (except === '*') return { only: saleId };
  return except ? { except } : {};
}

export function excludesSale({ except, only }: SignedPass, saleId: string): boolean {
  return only ? only !== saleId : Boolean(except?.includes(saleId.slice(-TAG_LENGTH)));
}
