import { isDeepStrictEqual } from 'node:util';

/** A request by staff. Whatever it changes is logged under it. */
export interface Act {
  /** The name of the key. */
  actor: string;
  /** The `operationId` of the route. */
  action: string;
}

export type Fields = Record<string, unknown>;

/** What an act did to one record. */
export interface LoggedChange extends Act {
  /** An id, a SKU or the name of a campaign. */
  target: string;
  /** Null if the act made the record. */
  before: Fields | null;
  after: Fields;
}

/** Keeps only the fields that differ, and none of `ignored`. Gives no change if none is left, as for a repeat. */
export function changeOf(
  act: Act,
  target: string,
  before: object | null,
  after: object,
  ignored: readonly string[] = [],
): LoggedChange[] {
  const [was, is]: [Fields, Fields] = [{}, {}];
  let differs = false;
  for (const field in after) {
    const [old, value] = [(before as Fields | null)?.[field] ?? null, (after as Fields)[field] ?? null];
    if (old === value || ignored.includes(field) || isDeepStrictEqual(old, value)) continue;
    [was[field], is[field], differs] = [old, value, true];
  }
  return differs ? [{ ...act, target, before: before && was, after: is }] : [];
}
