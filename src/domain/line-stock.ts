import { capacityLeftOf } from './campaign.ts';
import { isDrawPending } from './draw.ts';
import { hasEnded, type Reservation, type Sale } from './sale.ts';

/** The entries that have a place in line, and wait for the same quantity of one sale. */
export interface Demand {
  saleId: string;
  quantity: number;
  entries: number;
}

/** `placing`: its units are kept for its draw, and go to the entries that have their places already. */
type Turn = 'serving' | 'placing' | 'kept' | 'paused' | 'ended';

function turnOf(sale: Sale, now: number): Turn {
  if (hasEnded(sale, now)) return 'ended';
  if (isDrawPending(sale, now)) return sale.entries.drawStatus === 'placing' && !sale.paused ? 'placing' : 'kept';
  if (!sale.paused) return 'serving';
  // A pause must not hand a draw's units to the other sales of its campaign.
  return sale.draw && sale.entries.waiting > 0 ? 'kept' : 'paused';
}

/** The free units of one line's sales, and which entries they can go to. The worker and direct orders both go by it. */
export class LineStock {
  readonly #sales = new Map<string, { turn: Turn; free: number }>();
  /** Of the capacity, by the turn of the sales that they are free in. */
  readonly #free: Record<Turn, number> = { serving: 0, placing: 0, kept: 0, paused: 0, ended: 0 };
  #capacityLeft: number;

  /** `sales` must include every sale of the line that has waiting entries or a draw to come. */
  constructor(sales: readonly Sale[], now: number) {
    this.#capacityLeft = capacityLeftOf(sales[0]?.shared ?? null);
    for (const sale of sales) {
      const [turn, free] = [turnOf(sale, now), sale.quantity - sale.claimed];
      this.#sales.set(sale.id, { turn, free });
      this.#free[turn] += free;
    }
  }

  /** The largest quantity that an entry of this sale can get now. */
  roomIn(saleId: string): number {
    const sale = this.#sales.get(saleId);
    if (sale?.turn !== 'serving' && sale?.turn !== 'placing') return 0;
    const keptForOthers = this.#free.kept + (sale.turn === 'serving' ? this.#free.placing : 0);
    return Math.max(0, Math.min(sale.free, this.#capacityLeft - keptForOthers));
  }

  take(saleId: string, quantity: number): void {
    const sale = this.#sales.get(saleId) as { turn: Turn; free: number };
    sale.free -= quantity;
    this.#free[sale.turn] -= quantity;
    this.#capacityLeft -= quantity;
  }

  fitting(demand: readonly Demand[]): Demand[] {
    return demand.filter(({ saleId, quantity }) => quantity <= this.roomIn(saleId));
  }

  /** Gives a function from the id of any sale of the line to what direct orders of it must leave. */
  reserve(demand: readonly Demand[]): (saleId: string) => Reservation {
    const wanted = new Map<string, number>();
    for (const { saleId, quantity, entries } of this.fitting(demand)) {
      if (this.#sales.get(saleId)?.turn !== 'serving') continue;
      wanted.set(saleId, Math.min(this.roomIn(saleId), (wanted.get(saleId) ?? 0) + quantity * entries));
    }
    const inCampaign = [...wanted.values()].reduce((sum, units) => sum + units, this.#free.kept + this.#free.placing);
    return (saleId) => {
      const sale = this.#sales.get(saleId);
      const isKept = sale?.turn === 'kept' || sale?.turn === 'placing';
      // An entry that cannot be served now, as in a pause, must still not lose its units to a late payment.
      const isPassedOver = sale?.turn === 'paused' && demand.some((each) => each.saleId === saleId);
      const inSale = isKept || isPassedOver ? sale.free : (wanted.get(saleId) ?? 0);
      return { inSale, inCampaign, isKept, isEntryDue: wanted.size > 0 };
    };
  }
}
