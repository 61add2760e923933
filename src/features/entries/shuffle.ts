// Puts the entries of a draw in order. It must agree with src/domain/verify-draw.ts, which checks the result.
//
// A million entries as objects would take hundreds of megabytes, so they are kept in flat arrays: 53 bytes for each.

import { hash } from 'node:crypto';
import { RepeatedHmac } from '../../infra/hmac.ts';

const DIGEST_LENGTH = 64;
const ID_LENGTH = 36;
/** Each id is followed by a line break, so a draw's ids are stored just as its digest reads them. */
const STRIDE = ID_LENGTH + 1;

export interface Participant {
  id: string;
  saleId: string;
  quantity: number;
}

/** One sale's draw. */
interface Part {
  saleId: string;
  /** Its message begins with the digest. */
  hmac: RepeatedHmac;
}

/** Draws that close together in one line are merged by their lots, which keeps each in its own order and favours none. */
export class Shuffle {
  readonly size: number;
  readonly #ids: Buffer;
  readonly #quantities: Uint32Array;
  readonly #partIndexes: Uint32Array;
  /** The first four bytes of each lot, and then the index of its participant. */
  readonly #order: BigUint64Array;
  readonly #parts: Part[] = [];
  #added = 0;
  #closed = 0;

  constructor(size: number) {
    this.size = size;
    this.#ids = Buffer.alloc(size * STRIDE, '\n');
    this.#quantities = new Uint32Array(size);
    this.#partIndexes = new Uint32Array(size);
    this.#order = new BigUint64Array(size);
  }

  /** Adds participants of one sale, in the order of their ids. */
  add(participants: readonly Pick<Participant, 'id' | 'quantity'>[]): void {
    for (const { id, quantity } of participants) {
      this.#ids.write(id, this.#added * STRIDE, 'latin1');
      this.#partIndexes[this.#added] = this.#parts.length;
      this.#quantities[this.#added++] = quantity;
    }
  }

  /** Call it once all the participants of a sale have been added. Returns how many they are. */
  closeSale(saleId: string, seed: Buffer): number {
    const first = this.#closed;
    const digest = hash('sha256', this.#ids.subarray(first * STRIDE, this.#added * STRIDE - 1));
    const hmac = new RepeatedHmac(seed, DIGEST_LENGTH + ID_LENGTH);
    hmac.message.write(digest);
    this.#parts.push({ saleId, hmac });
    this.#closed = this.#added;
    return this.#added - first;
  }

  /** Works out the lots of the participants from `first` to before `end`. */
  drawLots(first: number, end: number): void {
    for (let index = first; index < end; index++) {
      const lot = this.#lotOf(index);
      const start =
        lot.charCodeAt(0) * 2 ** 24 + lot.charCodeAt(1) * 2 ** 16 + lot.charCodeAt(2) * 256 + lot.charCodeAt(3);
      this.#order[index] = (BigInt(start) << 32n) | BigInt(index);
    }
  }

  /** Call it once all the lots have been drawn. Those that begin alike are compared in full. */
  sort(): void {
    const order = this.#order.sort();
    const compare = (one: bigint, other: bigint): number =>
      this.#lotOf(indexIn(one)) < this.#lotOf(indexIn(other)) ? -1 : 1;
    for (let first = 0, end = 1; end <= this.size; end++) {
      if (end < this.size && (order[end] as bigint) >> 32n === (order[first] as bigint) >> 32n) continue;
      if (end - first > 1) order.subarray(first, end).sort(compare);
      first = end;
    }
  }

  /** The sale of the participant who is drawn at this rank, from 0. */
  saleIdAt(rank: number): string {
    return this.#partOf(indexIn(this.#order[rank] as bigint)).saleId;
  }

  at(rank: number): Participant {
    const index = indexIn(this.#order[rank] as bigint);
    return { id: this.#idOf(index), saleId: this.#partOf(index).saleId, quantity: this.#quantities[index] as number };
  }

  #lotOf(index: number): string {
    const { hmac } = this.#partOf(index);
    this.#ids.copy(hmac.message, DIGEST_LENGTH, index * STRIDE, index * STRIDE + ID_LENGTH);
    return hmac.sign();
  }

  #idOf(index: number): string {
    return this.#ids.toString('latin1', index * STRIDE, index * STRIDE + ID_LENGTH);
  }

  #partOf(index: number): Part {
    return this.#parts[this.#partIndexes[index] as number] as Part;
  }
}

function indexIn(ordered: bigint): number {
  return Number(BigInt.asUintN(32, ordered));
}
