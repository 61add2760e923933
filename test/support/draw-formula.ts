// The formula of docs/draws.md, as a reader would write it. It imports nothing from the product.
import { createHash, createHmac } from 'node:crypto';

export function sha256(content: string | Buffer) {
  return createHash('sha256').update(content).digest('hex');
}

/** By id, in hex. */
export function lotsOf(seed: Buffer, ids: string[]) {
  const digest = sha256(ids.toSorted().join('\n'));
  return new Map(
    ids.map((id) => [
      id,
      createHmac('sha256', seed)
        .update(digest + id)
        .digest('hex'),
    ]),
  );
}

export function inOrderOf(lots: Map<string, string>) {
  return [...lots].sort(([, one], [, other]) => (one < other ? -1 : 1)).map(([id]) => id);
}
