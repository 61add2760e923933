import { LRUCache } from 'lru-cache';
import { Clock } from '../../../db/clock.ts';
import { Database } from '../../../db/database.ts';
import { readSales } from '../../../db/sales.ts';
import { CachedJson } from '../../http/cached-json.ts';
import type { CacheLimits } from '../../infra/read-through-cache.ts';
import { ReadThroughCache } from '../../infra/read-through-cache.ts';
import { TIMING } from '../../infra/timing.ts';
import { readCampaignsOf, toPublicSales } from './public-sale.ts';
import { PublicSaleList } from './public-sale-list.ts';

const MAX_BYTES = 16_000_000;
const KNOWN_IDS = 20_000;

/** Sales as the public sees them. However large the crowd, each sale is read from MySQL twice a second. */
export class PublicSaleCache {
  readonly list: PublicSaleList;
  readonly #sales: ReadThroughCache<CachedJson>;
  /** The sales that were found, or are being read. */
  readonly #knownIds = new LRUCache<string, true>({ max: KNOWN_IDS });

  constructor(database: Database, clock: Clock) {
    this.list = new PublicSaleList(database, clock);
    const limits: CacheLimits<CachedJson> = {
      // Half of the allowed age, because the read itself takes time.
      ttlMs: TIMING.freshness / 2,
      maxSize: MAX_BYTES,
      sizeOf: (sale) => (sale ? 3 * sale.bytes : 0) + 200,
    };
    this.#sales = new ReadThroughCache(limits, (ids) =>
      database.use(async (session) => {
        const sales = await readSales(session, ids);
        const shown = await toPublicSales(session, sales, await readCampaignsOf(session, sales), clock.now());
        const byId = new Map(shown.map((sale) => [sale.id, CachedJson.of(sale)]));
        for (const id of ids) if (!byId.has(id)) this.#knownIds.delete(id);
        return ids.map((id) => byId.get(id) ?? false);
      }),
    );
  }

  sale(id: string): Promise<CachedJson | false> | CachedJson | false {
    const sale = this.#sales.get(id);
    if (sale instanceof Promise) this.#knownIds.set(id, true);
    return sale;
  }

  /** Whether asking for this id adds no work, beyond the refresh that all its readers share. */
  knows(id: string): boolean {
    return this.#knownIds.has(id) || this.#sales.has(id);
  }
}
