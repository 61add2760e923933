import type { Candidate, LineSnapshot } from '../src/domain/decide-winners.ts';
import type { Place } from '../src/domain/entry-changes.ts';
import { lineIdOf } from '../src/domain/line.ts';
import { type Demand, LineStock } from '../src/domain/line-stock.ts';
import { groupBy } from '../src/domain/maps.ts';
import { saleIdsOf } from '../src/domain/order-snapshot.ts';
import type { Sale } from '../src/domain/sale.ts';
import { readRecentReleases, readUsage } from './buyer-usage.ts';
import { readClock } from './deployment.ts';
import { readDraws } from './draws.ts';
import { readEntries } from './entries.ts';
import { readDemand, readFirstPlaces } from './line-places.ts';
import { readLineSales } from './line-sales.ts';
import { readLines } from './lines.ts';
import { readPersonUnits } from './order-persons.ts';
import type { Session } from './session.ts';

/** About as many entries are decided in one round, over all lines. */
const ENTRIES_PER_ROUND = 2000;
/** Read beyond those that the free units suffice for, as some may be rejected. */
const SPARE_ENTRIES = 20;
const NO_PLACE = 2 ** 31;

type FirstPlace = Place & Pick<Candidate, 'hasMoreBehind'>;

/** The first places of one line whose entries fit, in order. */
async function readFront(
  session: Session,
  sales: Sale[],
  fitting: Demand[],
  stock: LineStock,
  budget: number,
): Promise<FirstPlace[]> {
  const placing = sales.filter(({ entries }) => entries.drawStatus === 'placing').map(({ id }) => id);
  // Someone in a place that is not written yet may come before a draw's later entries.
  const unwritten = Math.min(...(await readDraws(session, placing)).map(({ nextPlace }) => nextPlace as number));
  const share = Math.max(2, Math.ceil(budget / fitting.length));
  const wanted = fitting.map((demand) => ({
    ...demand,
    limit: Math.min(share, Math.floor(stock.roomIn(demand.saleId) / demand.quantity) + SPARE_ENTRIES),
    before: placing.includes(demand.saleId) ? unwritten : NO_PLACE,
  }));
  const read = groupBy(await readFirstPlaces(session, wanted), ({ saleId, wanted: quantity }) => saleId + quantity);
  const places = wanted.flatMap(({ saleId, quantity, limit }) =>
    (read.get(saleId + quantity) ?? []).map((place, index) => ({ ...place, hasMoreBehind: index === limit - 1 })),
  );
  return places.sort((one, other) => one.place - other.place).slice(0, budget);
}

async function readCandidates(session: Session, sales: Sale[], now: number): Promise<Candidate[]> {
  const demand = groupBy(await readDemand(session, sales), ({ saleId }) => saleId);
  const due = [...groupBy(sales, lineIdOf).values()].flatMap((ofLine) => {
    const stock = new LineStock(ofLine, now);
    const fitting = stock.fitting(ofLine.flatMap(({ id }) => demand.get(id) ?? []));
    return fitting.length > 0 ? { ofLine, fitting, stock } : [];
  });
  const budget = Math.ceil(ENTRIES_PER_ROUND / due.length);
  const fronts = due
    .slice(0, ENTRIES_PER_ROUND)
    .map(({ ofLine, fitting, stock }) => readFront(session, ofLine, fitting, stock, budget));
  const places = (await Promise.all(fronts)).flat();
  const entries = new Map(
    (
      await readEntries(
        session,
        places.map(({ entryId }) => entryId),
      )
    ).map((entry) => [entry.id, entry]),
  );
  return places.flatMap(({ entryId, hasMoreBehind }) => {
    const entry = entries.get(entryId);
    return entry ? { ...entry, hasMoreBehind } : [];
  });
}

/** All that is read from MySQL to decide who wins in the lines of these sales. */
export async function readLineSnapshot(session: Session, saleIds: string[]): Promise<LineSnapshot> {
  const [sales, now] = await Promise.all([readLineSales(session, saleIds), readClock(session)]);
  const candidates = await readCandidates(session, sales, now);
  const buyerIds = candidates.map(({ buyerId }) => buyerId);
  const [usage, personUnits, lines] = await Promise.all([
    candidates.length > 0 ? readUsage(session, buyerIds, saleIdsOf(candidates)) : [],
    readPersonUnits(
      session,
      candidates.flatMap(({ person }) => person ?? []),
    ),
    readLines(session, candidates.length > 0 ? sales : []),
  ]);
  const releases = await readRecentReleases(session, usage);
  return { now, sales, lines, candidates, usage, personUnits, releases, codeUsesLeft: new Map() };
}
