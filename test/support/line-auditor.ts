// Judges "no jumping the line" by replaying the events of one line, which its lock has put in order.
// It imports nothing from the product, and reads neither the places nor the counts that the product keeps.
import { inOrderOf, lotsOf } from './draw-formula.ts';

type Sql = (statement: string, ...values: unknown[]) => Promise<any[]>;

/** A transaction stores its events by type, so those of one moment are put back in the order that they were decided in. */
const DECIDED_FIRST = ['entry.lost', 'order.paid'];

async function readEvents(sql: Sql, subjects: Map<string, any>) {
  const times = [...subjects.values()].flatMap((row) =>
    Object.entries(row).flatMap(([name, time]) => (time && name.endsWith('_at') ? [Number(time)] : [])),
  );
  const span = [Math.min, Math.max].map(
    (pick) => new Date(times.reduce((one, other) => pick(one, other), times[0] ?? 0)),
  );
  const rows = await sql(
    'SELECT type, subjects, created_at AS at FROM events WHERE created_at BETWEEN ? AND ? ORDER BY id',
    ...span,
  );
  const own = rows
    .map((row) => ({ ...row, ids: row.subjects.split(',').filter((id) => subjects.has(id)) }))
    .filter(({ ids }) => ids.length > 0);
  for (let index = 1; index < own.length; index++) {
    const [earlier, row] = [own[index - 1], own[index]];
    const isSwapped = DECIDED_FIRST.includes(row.type) && /won|cancelled|expired/.test(earlier.type);
    if (isSwapped && +row.at === +earlier.at) own.splice(index - 1, 2, row, earlier);
  }
  return own.flatMap(({ type, ids, at }) => ids.map((id) => ({ type, id, at: +at })));
}

/** The drawn entries in their order, the latest draws first. */
function drawnOrder(sales: any[], entries: any[]) {
  const times = [...new Set(sales.filter(({ seed }) => seed).map(({ closesAt }) => +closesAt))].sort(
    (one, other) => other - one,
  );
  return times.flatMap((time) => {
    const lots = sales
      .filter(({ closesAt }) => +closesAt === time)
      .flatMap(({ id, seed }) => {
        const tookPart = entries.filter(
          (entry) => entry.sale_id === id && +entry.created_at < time && !(entry.ended_at && +entry.ended_at < time),
        );
        return [
          ...lotsOf(
            seed,
            tookPart.map((entry) => entry.id),
          ),
        ];
      });
    return inOrderOf(new Map(lots));
  });
}

/** For one sale, or for all the sales that share a capacity. They must not have been restocked or paused. */
export async function violationsInLine(sql: Sql, saleIds: string[]) {
  const sales = await sql(
    `SELECT id, quantity AS free, capacity, seed, draw_closes_at AS closesAt, ends_at AS endsAt FROM sales
     LEFT JOIN campaigns ON name = campaign LEFT JOIN draws ON sale_id = id WHERE id IN (?)`,
    saleIds,
  );
  const [entryRows, orderRows] = await Promise.all(
    ['entries', 'orders'].map((table) => sql(`SELECT * FROM ${table} WHERE sale_id IN (?)`, saleIds)),
  );
  const rows = new Map([...entryRows, ...orderRows].map((row) => [row.id, row]));
  const events = await readEvents(sql, rows);
  const arrivals = events.filter(({ type }) => type === 'entry.created').map(({ id }) => id);
  const line = [...new Set([...drawnOrder(sales, entryRows), ...arrivals])].map((id) => rows.get(id));
  const wonOrders = new Set(entryRows.map((entry) => entry.order_id));
  const saleOf = (row) => sales.find(({ id }) => id === row.sale_id);
  const [waiting, holding, violations] = [new Set(), new Set(), [] as string[]];
  const withWinners = new Set();
  let capacityLeft = sales[0].capacity ?? Infinity;

  /** A draw's units are kept until it closes, and from sales that do not close with it until it has been made, which its first winner shows. */
  function isKept(sale, at, taker?) {
    if (!sale.seed || at < +sale.closesAt) return Boolean(sale.seed);
    const isDrawnAndWaiting = (entry) =>
      saleOf(entry) === sale && +entry.created_at < +sale.closesAt && waiting.has(entry.id);
    return (
      taker && +saleOf(taker).closesAt !== +sale.closesAt && !withWinners.has(sale) && line.some(isDrawnAndWaiting)
    );
  }
  /** By sale, the most units that can be taken. */
  function roomsAt(at, taker?) {
    const kept = sales.filter((sale) => isKept(sale, at, taker));
    const left = kept.reduce((units, { free }) => units - free, capacityLeft);
    const isShut = (sale) => kept.includes(sale) || (sale.endsAt && at >= +sale.endsAt);
    return new Map(sales.map((sale) => [sale, isShut(sale) ? 0 : Math.min(sale.free, left)]));
  }
  function firstThatFits(at, taker?) {
    const rooms = roomsAt(at, taker);
    return line.find((entry) => waiting.has(entry.id) && entry.quantity <= rooms.get(saleOf(entry))!);
  }
  function move(row, sign) {
    saleOf(row).free -= sign * row.quantity;
    capacityLeft -= sign * row.quantity;
  }

  for (const { type, id, at } of events) {
    const row = rows.get(id);
    if (type === 'entry.created') waiting.add(id);
    else if (type === 'entry.won') {
      const due = firstThatFits(at, row);
      if (due !== row) violations.push(`entry ${id} won, but it was the turn of ${due?.id}`);
      if (rows.get(row.order_id)?.buyer_id !== row.buyer_id) violations.push(`entry ${id} won no order`);
      holding.add(row.order_id);
      withWinners.add(saleOf(row));
      move(row, 1);
    } else if (/^order.(cancelled|expired)/.test(type)) {
      if (holding.delete(id)) move(row, -1);
    } else if (
      /^order.(created|paid)/.test(type) &&
      !holding.has(id) &&
      !(type === 'order.created' && wonOrders.has(id))
    ) {
      const due = firstThatFits(at, row);
      if (due) violations.push(`${type} took units for ${id}, but it was the turn of ${due.id}`);
      const takesKeptUnits =
        sales.some((sale) => isKept(sale, at, row)) && row.quantity > roomsAt(at, row).get(saleOf(row))!;
      if (takesKeptUnits) violations.push(`order ${id} took a draw's units`);
      holding.add(id);
      move(row, 1);
    }
    if (/^entry.(won|lost|withdrawn)/.test(type) && !waiting.delete(id)) violations.push(`entry ${id} ended twice`);
  }
  for (const { id, status } of entryRows) {
    if (waiting.has(id) !== (status === 'waiting')) violations.push(`entry ${id} is ${status}, with no such event`);
  }
  const unserved = firstThatFits(Date.now());
  return unserved ? [...violations, `entry ${unserved.id} fits, and has not won`] : violations;
}
