import { readClock } from '../../../db/deployment.ts';
import type { StoredDraw } from '../../../db/draws.ts';
import {
  deleteLeavers,
  leaseDraw,
  readDraws,
  readLeavers,
  readParticipants,
  saveDrawProgress,
} from '../../../db/draws.ts';
import { writeEntryChanges } from '../../../db/entry-writes.ts';
import { readLines } from '../../../db/lines.ts';
import { readSales } from '../../../db/sales.ts';
import { Session } from '../../../db/session.ts';
import { EntryChanges } from '../../domain/entry-changes.ts';
import { addTo } from '../../domain/maps.ts';
import type { Sale } from '../../domain/sale.ts';
import type { BackgroundPace } from '../../infra/background-pace.ts';
import { type LockingServices, withSalesLocked } from './sale-batches.ts';
import { Shuffle } from './shuffle.ts';

const READ_AT_ONCE = 20_000;
const LOTS_AT_ONCE = 10_000;
const PLACED_AT_ONCE = 4000;
/** How long a draw waits for a worker that has died. */
const LEASE_SECONDS = 3;

export type DrawServices = LockingServices & { pace: BackgroundPace };

/**
 * Makes the draws that have closed together in one line. The order follows from the seeds and the entries, so a run that
 * is interrupted, or two that overlap, give the same result. The places are written from the front, and the first
 * entries can win long before the last have theirs.
 */
export class DrawRun {
  readonly #services: DrawServices;
  readonly #draws: [StoredDraw, ...StoredDraw[]];
  readonly #saleIds: string[];
  readonly #shuffle: Shuffle;
  /** By sale, how many of its entries are among the first `#rank`. */
  readonly #numbers = new Map<string, number>();
  #rank = 0;
  #leasedAt = performance.now();

  private constructor(services: DrawServices, draws: [StoredDraw, ...StoredDraw[]]) {
    this.#services = services;
    this.#draws = draws;
    this.#saleIds = draws.map(({ saleId }) => saleId);
    this.#shuffle = new Shuffle(draws.reduce((sum, { entries }) => sum + entries, 0));
  }

  /** It does nothing if another worker is making these draws. */
  static async make(services: DrawServices, draws: [StoredDraw, ...StoredDraw[]]): Promise<void> {
    if (!(await services.database.use((session) => leaseDraw(session, draws[0].saleId, LEASE_SECONDS, false)))) return;
    const run = new DrawRun(services, draws);
    for (const draw of draws) await run.#readParticipants(draw);
    await run.#sort();
    while (await run.#part(() => run.#placeNext()));
  }

  async #readParticipants({ saleId, seed, entries }: StoredDraw): Promise<void> {
    for (let after: string | undefined = ''; after !== undefined; ) {
      const from: string = after;
      after = await this.#part(async () => {
        const page = await this.#services.database.use((session) =>
          readParticipants(session, saleId, from, READ_AT_ONCE),
        );
        this.#shuffle.add(page);
        return page[READ_AT_ONCE - 1]?.id;
      });
    }
    const found = this.#shuffle.closeSale(saleId, seed);
    if (found !== entries) throw new Error(`The draw of sale ${saleId} counts ${entries} entries, but has ${found}`);
  }

  async #sort(): Promise<void> {
    const { size } = this.#shuffle;
    for (let first = 0; first < size; first += LOTS_AT_ONCE) {
      await this.#part(() => this.#shuffle.drawLots(first, Math.min(size, first + LOTS_AT_ONCE)));
    }
    this.#shuffle.sort();
  }

  /** Resolves to whether it should be called again. */
  async #placeNext(): Promise<boolean> {
    const result = await withSalesLocked(this.#services, this.#saleIds, (session) => this.#writePlaces(session));
    return result === 'more';
  }

  async #writePlaces(session: Session): Promise<'more' | 'done'> {
    const ids = this.#saleIds;
    const [sales, [draw], leavers, now] = await Promise.all([
      readSales(session, ids),
      readDraws(session, ids.slice(0, 1)),
      readLeavers(session, ids),
      readClock(session),
    ]);
    if (draw?.status !== 'placing') return 'done';
    const [firstPlace, nextPlace] = [draw.firstPlace as number, draw.nextPlace as number];
    const salesById = new Map(sales.map((sale) => [sale.id, sale]));
    const changes = new EntryChanges(await readLines(session, sales), now);
    const numbers = this.#numbersBefore(nextPlace - firstPlace);
    const end = Math.min(this.#shuffle.size, this.#rank + PLACED_AT_ONCE);
    for (let rank = this.#rank; rank < end; rank++) {
      const { id, saleId, quantity } = this.#shuffle.at(rank);
      addTo(numbers, saleId, 1);
      const place = { number: numbers.get(saleId) as number, place: firstPlace + rank, entryId: id };
      changes.place(salesById.get(saleId) as Sale, { ...place, wanted: leavers.has(id) ? 0 : quantity });
    }
    const isDone = end === this.#shuffle.size;
    if (isDone) for (const sale of sales) changes.finishDraw(sale);
    await Promise.all([
      writeEntryChanges(session, changes),
      saveDrawProgress(session, ids, firstPlace, firstPlace + end),
      isDone && deleteLeavers(session, ids),
    ]);
    return isDone ? 'done' : 'more';
  }

  /** Moves on to the rank that MySQL has reached, and gives a copy of the counts, as this transaction may yet fail. */
  #numbersBefore(rank: number): Map<string, number> {
    while (this.#rank < rank) addTo(this.#numbers, this.#shuffle.saleIdAt(this.#rank++), 1);
    return new Map(this.#numbers);
  }

  async #part<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const { database, pace } = this.#services;
    if (performance.now() - this.#leasedAt > (LEASE_SECONDS * 1000) / 3) {
      this.#leasedAt = performance.now();
      await database.use((session) => leaseDraw(session, this.#draws[0].saleId, LEASE_SECONDS, true));
    }
    return pace.run(work);
  }
}
