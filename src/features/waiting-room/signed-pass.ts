import type { Pass } from '../../domain/pass.ts';

/** What a buyer is handed. */
export interface SignedPass extends Pass {
  buyerId: string;
}

/** From the `except` of the room's record of a pass. */
export function restrictionOf(saleId: string, except: string): Pick<Pass, 'except' | 'only'> {
  if (except === '*') return { only: saleId };
  return except ? { except } : {};
}
