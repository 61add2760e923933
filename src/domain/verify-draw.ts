// Checks a published draw with nothing but Web Crypto. It shares no code with the worker that makes the draw.

export interface PublishedDraw {
  commitment: string;
  seed: string;
  entries: number;
}

export interface DrawnEntry {
  id: string;
  position: number;
}

const SIGNED_AT_ONCE = 1000;
const encoder = new TextEncoder();

function toHex(bytes: ArrayBuffer): string {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

async function sha256(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  return toHex(await crypto.subtle.digest('SHA-256', bytes));
}

/** Resolves to what is wrong with the draw, or to undefined. `line` is the whole list, in the order that it was published. */
export async function findDrawFault(draw: PublishedDraw, line: readonly DrawnEntry[]): Promise<string | undefined> {
  const seed = Uint8Array.from(draw.seed.match(/../g) ?? [], (byte) => Number.parseInt(byte, 16));
  if ((await sha256(seed)) !== draw.commitment) return 'The seed does not match the commitment.';
  if (line.length !== draw.entries) return `The list has ${line.length} entries, but the draw names ${draw.entries}.`;
  const misnumbered = line.find(({ position }, index) => position !== index + 1);
  if (misnumbered) return `The positions do not count up from 1, at entry ${misnumbered.id}.`;

  const digest = await sha256(
    encoder.encode(
      line
        .map(({ id }) => id)
        .sort()
        .join('\n'),
    ),
  );
  const key = await crypto.subtle.importKey('raw', seed, { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
  let previous = '';
  for (let first = 0; first < line.length; first += SIGNED_AT_ONCE) {
    const part = line.slice(first, first + SIGNED_AT_ONCE);
    const lots = await Promise.all(part.map(({ id }) => crypto.subtle.sign('HMAC', key, encoder.encode(digest + id))));
    for (const [index, lot] of lots.map(toHex).entries()) {
      // An id that is listed twice has the same lot twice, and fails here too.
      if (lot <= previous)
        return `Entry ${part[index]?.id} is in position ${first + index + 1}, but was drawn earlier.`;
      previous = lot;
    }
  }
  return undefined;
}
