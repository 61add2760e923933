import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { Database } from '../../../db/database.ts';
import type { StoredDraw } from '../../../db/draws.ts';
import { readDraws } from '../../../db/draws.ts';
import { readDrawnEntries } from '../../../db/line-places.ts';
import { Refusal } from '../../domain/refusal.ts';
import { CachedJson } from '../../http/cached-json.ts';
import type { Sendable } from '../../http/route.ts';
import { BackgroundPace } from '../../infra/background-pace.ts';
import { batched } from '../../infra/batcher.ts';
import type { drawSchema } from './schemas.ts';

const READ_AT_ONCE = 200;
const CACHED_BYTES = 16_000_000;
const MOST_WAITING_PAGES = 200;

const NO_SUCH_DRAW = new Refusal('not_found', 'There is no such sale, or it has no draw.');
const NOT_DRAWN = new Refusal('not_drawn');
const TOO_MANY_PAGES = new Refusal('overloaded', 'Too many lists of entries are being read. Try again shortly.');

/** What anyone may read of a draw. The seed and the list appear together, once the list is complete. */
export class PublishedDraws {
  readonly #database: Database;
  readonly #pace: BackgroundPace;
  /** A list never changes, so its pages need no expiry. */
  readonly #pages = new LRUCache<string, CachedJson>({
    maxSize: CACHED_BYTES,
    sizeCalculation: ({ bytes }) => 2 * bytes + 200,
  });
  /** A caller can ask for a new page every time, and must not slow the orders by that. */
  readonly #oneAtATime = pLimit(1);

  constructor(database: Database, pace: BackgroundPace) {
    this.#database = database;
    this.#pace = pace;
  }

  async read(saleId: string): Promise<Sendable<z.output<typeof drawSchema>> | Refusal> {
    const draw = await this.#find(saleId);
    if (!draw) return NO_SUCH_DRAW;
    const { seed, closesAt, entries, status } = draw;
    return {
      commitment: hash('sha256', seed),
      closesAt,
      entries,
      seed: status === 'drawn' ? seed.toString('hex') : null,
    };
  }

  async page(saleId: string, after: number, limit: number): Promise<CachedJson | Refusal> {
    const key = `${saleId} ${after} ${limit}`;
    const cached = this.#pages.get(key);
    if (cached) return cached;
    const draw = await this.#find(saleId);
    if (draw?.status !== 'drawn') return draw ? NOT_DRAWN : NO_SUCH_DRAW;
    if (this.#oneAtATime.pendingCount >= MOST_WAITING_PAGES) return TOO_MANY_PAGES;
    return this.#oneAtATime(
      () =>
        this.#pages.get(key) ??
        this.#pace.run(async () => {
          const last = Math.min(after + limit, draw.entries);
          const data = await this.#database.use((session) => readDrawnEntries(session, saleId, after + 1, last));
          const page = CachedJson.of({ data, next: last < draw.entries ? String(last) : null });
          this.#pages.set(key, page);
          return page;
        }),
    );
  }

  readonly #find = batched(READ_AT_ONCE, async (ids: string[]): Promise<(StoredDraw | undefined)[]> => {
    const draws = await this.#database.use((session) => readDraws(session, ids));
    return ids.map((id) => draws.find(({ saleId }) => saleId === id));
  });
}
