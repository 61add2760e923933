import { LIMITS } from '../domain/limits.ts';
import { type DrawnEntry, findDrawFault } from '../domain/verify-draw.ts';
import { type Api, Problem } from './api.ts';
import { retry } from './retry.ts';
import { salePath } from './targets.ts';
import type { Draw, Page } from './types.ts';

export interface VerifyOptions {
  /** As it was read before the draw closed. Without it, the check takes the service's word for what that was. */
  commitment?: string | undefined;
  /** An entry that must be in the list. */
  entryId?: string | undefined;
  onProgress?: (entriesRead: number, entries: number) => void;
  signal?: AbortSignal;
}

export interface DrawCheck extends Draw {
  /** What is wrong with the draw. Undefined if nothing is. */
  fault: string | undefined;
  /** Where `entryId` was drawn. */
  position: number | undefined;
}

/** Reads all that a draw has published, and works its order out again. */
export async function verifyDraw(api: Api, saleId: string, options: VerifyOptions): Promise<DrawCheck> {
  const { signal, onProgress } = options;
  const read = <Reply>(path: string, query?: Record<string, string | number | undefined>): Promise<Reply> =>
    retry(() => api.readPublic<Reply>(salePath(saleId) + path, query), { signal });
  const draw = await read<Draw>('/draw');
  const { seed } = draw;
  if (seed === null) {
    throw new Problem({ code: 'not_drawn', detail: `The draw has not been made yet. It closes at ${draw.closesAt}.` });
  }
  const line: DrawnEntry[] = [];
  let after: string | undefined;
  do {
    const { data, next } = await read<Page<DrawnEntry>>('/draw/entries', { limit: LIMITS.pageSize, after });
    line.push(...data);
    onProgress?.(line.length, draw.entries);
    // A list that never ends is cut off here, and then fails the check.
    after = data.length > 0 && line.length <= draw.entries ? (next ?? undefined) : undefined;
  } while (after);

  const [commitment, entryId] = [options.commitment, options.entryId].map((text) => text?.trim().toLowerCase());
  const position = line.find(({ id }) => id === entryId)?.position;
  const fault =
    (commitment !== undefined &&
      commitment !== draw.commitment &&
      'The commitment is not the one that was published earlier.') ||
    (entryId !== undefined && position === undefined && `Entry ${entryId} is not in the list.`) ||
    (await findDrawFault({ ...draw, seed }, line));
  return { ...draw, fault, position };
}
