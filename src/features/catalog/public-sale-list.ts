import { LRUCache } from 'lru-cache';
import type { Clock } from '../../../db/clock.ts';
import type { Database } from '../../../db/database.ts';
import { readListedRevisions } from '../../../db/listed-sales.ts';
import { readSales } from '../../../db/sales.ts';
import type { PageRequest } from '../../../db/session.ts';
import type { Campaign } from '../../domain/campaign.ts';
import { pushTo } from '../../domain/maps.ts';
import { type Sale, type SaleState, stateOf } from '../../domain/sale.ts';
import { trimName } from '../../domain/trim-name.ts';
import { CachedJson, digestOf } from '../../http/cached-json.ts';
import { TIMING } from '../../infra/timing.ts';
import { readCampaignsOf, toPublicSales } from './public-sale.ts';
import { campaignDetails } from './schemas.ts';

/** Few enough that orders wait only a few milliseconds while the rows are parsed. */
const SALES_PER_READ = 200;
/** Read again at each refresh though they look unchanged, in case of a change that their revision does not show. */
const OLDEST_REREAD = 100;
/** A longer list is refreshed less often, so that refreshing takes the same share of the processor. */
const SALES_AT_FULL_RATE = 5000;
const CACHED_PAGES = 256;
const PAGE_START = Buffer.from('{"data":[');

export type ListRequest = PageRequest & { campaign?: string | undefined };

interface Entry {
  sale: Sale;
  campaign: Campaign | undefined;
  revision: string;
  state: SaleState;
  /** Begins with a comma, to follow another entry. */
  json: Buffer;
  digest: string;
}

/** The number of entries at the start for which `holds` is true. It must be false for all later ones. */
function countLeading(entries: Entry[], holds: (id: string) => boolean): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds((entries[middle] as Entry).sale.id)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Gives one entry more than the limit if there is a next page. `entries` are in the order of ids. */
function select(entries: Entry[], { after, limit, sort }: PageRequest): Entry[] {
  if (sort === 'newest') {
    const end = after === undefined ? entries.length : countLeading(entries, (id) => id < after);
    return entries.slice(Math.max(0, end - limit - 1), end).reverse();
  }
  const start = after === undefined ? 0 : countLeading(entries, (id) => id <= after);
  return entries.slice(start, start + limit + 1);
}

function joined(start: Buffer, entries: Entry[], end: string): CachedJson {
  const sales = entries.map(({ json }, index) => (index === 0 ? json.subarray(1) : json));
  const digest = digestOf(start.toString() + entries.map((entry) => entry.digest).join('') + end);
  return new CachedJson([start, ...sales, Buffer.from(end)], digest);
}

/** A change of the campaign changes the revision of each of its sales, so any entry has its current details. */
function campaignOf(entries: Entry[]): CachedJson | undefined {
  const campaign = entries[0]?.campaign;
  if (!campaign) return undefined;
  const details = JSON.stringify(campaignDetails.parse(campaign));
  return joined(Buffer.from(`${details.slice(0, -1)},"sales":[`), entries, ']}');
}

function pageOf(entries: Entry[], request: PageRequest): CachedJson {
  const selected = select(entries, request);
  const shown = selected.slice(0, request.limit);
  const end = `],"next":${JSON.stringify(selected.length > shown.length ? shown.at(-1)?.sale.id : null)}}`;
  return joined(PAGE_START, shown, end);
}

/** All listed sales, in memory. Every page is cut from this one copy, so no choice of query adds work for MySQL. */
export class PublicSaleList {
  readonly #database: Database;
  readonly #clock: Clock;
  /** By id, with the one that was read longest ago first. */
  readonly #entries = new Map<string, Entry>();
  readonly #pages = new LRUCache<string, CachedJson>({ max: CACHED_PAGES });
  /** The whole list is under `undefined`. */
  #byCampaign = new Map<string | undefined, Entry[]>();
  #freshUntil = 0;
  #refreshing: Promise<void> | undefined;

  constructor(database: Database, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
  }

  async page(request: ListRequest): Promise<CachedJson> {
    await this.#ensureFresh();
    const key = JSON.stringify(request);
    const page = this.#pages.get(key) ?? pageOf(this.#byCampaign.get(request.campaign) ?? [], request);
    this.#pages.set(key, page);
    return page;
  }

  /** A campaign with no listed sale is not public, since its name may be easy to guess. */
  async campaign(typed: string): Promise<CachedJson | undefined> {
    await this.#ensureFresh();
    const entries = this.#byCampaign.get(typed) ?? this.#byCampaign.get(trimName(typed)) ?? [];
    const key = `campaign ${typed}`;
    const page = this.#pages.get(key) ?? campaignOf(entries);
    if (page) this.#pages.set(key, page);
    return page;
  }

  #ensureFresh(): Promise<void> | undefined {
    if (performance.now() < this.#freshUntil) return undefined;
    this.#refreshing ??= this.#refresh().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  async #refresh(): Promise<void> {
    const listed = await this.#database.use(readListedRevisions);
    const revisions = new Map(listed.map(({ id, revision }) => [id, revision]));
    const outdated = this.#outdated(revisions);
    while (outdated.length > 0) await this.#read(outdated.splice(0, SALES_PER_READ), revisions);

    const all = listed.flatMap(({ id }) => this.#entries.get(id) ?? []).filter(({ sale }) => sale.listed);
    this.#byCampaign = new Map([[undefined, all]]);
    for (const entry of all) {
      const { campaign } = entry.sale;
      if (campaign !== null) pushTo(this.#byCampaign, campaign, entry);
    }
    this.#pages.clear();
    // Half of the allowed age, because the read itself takes time.
    this.#freshUntil = performance.now() + (TIMING.freshness / 2) * Math.max(1, all.length / SALES_AT_FULL_RATE);
  }

  /** Forgets the sales that are no longer listed, and names those to read. */
  #outdated(revisions: Map<string, string>): string[] {
    const now = this.#clock.now();
    const ids = [...revisions.keys()].filter((id) => !this.#entries.has(id));
    let unchanged = 0;
    for (const [id, { sale, revision, state }] of this.#entries) {
      if (!revisions.has(id)) this.#entries.delete(id);
      else if (revision !== revisions.get(id) || state !== stateOf(sale, now) || ++unchanged <= OLDEST_REREAD) {
        ids.push(id);
      }
    }
    return ids;
  }

  /** The revisions were read first, so a change in between is read again at the next refresh. */
  #read(ids: string[], revisions: Map<string, string>): Promise<void> {
    return this.#database.use(async (session) => {
      const sales = await readSales(session, ids);
      const now = this.#clock.now();
      const campaigns = await readCampaignsOf(session, sales);
      const shown = await toPublicSales(session, sales, campaigns, now);
      for (const [index, sale] of sales.entries()) {
        const json = Buffer.from(`,${JSON.stringify(shown[index])}`);
        const revision = revisions.get(sale.id) as string;
        this.#entries.delete(sale.id);
        this.#entries.set(sale.id, {
          sale,
          campaign: campaigns.get(sale.campaign),
          revision,
          state: stateOf(sale, now),
          json,
          digest: digestOf(json),
        });
      }
    });
  }
}
