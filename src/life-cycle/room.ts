import type { Order } from '../../db/orders.ts';
import type { Sale } from '../../db/sales.ts';
import type { Session } from '../../db/session.ts';
import { type Books, readBooks } from '../orders/books.ts';
import { remainingOf, scopeOf, stateOf } from '../sales/state.ts';
import { lockSupply, refuseOverPromise, type Supply } from '../sales/supply.ts';

/** Tells whether an expired order can take its units again, and keeps count as a batch goes on. */
export class Room {
  readonly #sales = new Map<string, Sale>();
  readonly #buyerUnits = new Map<string, number>();
  readonly #supplies: Supply[];

  /** `orders` are all those of the batch, if any of them needs room; else none. */
  static async read(session: Session, orders: Order[]): Promise<Room> {
    if (orders.length === 0) return new Room({ sales: [], holdings: [] }, []);
    const keys = orders.map(({ saleId, buyerId, idempotencyKey: key }) => ({ saleId, buyerId, key }));
    const books = await readBooks(session, keys);
    // What an ended sale left unsold may have been promised to another since.
    const ended = books.sales.filter((sale) => stateOf(sale, books.now) === 'ended');
    const supplies = await Promise.all(
      [...new Set(ended.map(({ sku }) => sku))].map((sku) => lockSupply(session, sku)),
    );
    return new Room(books, supplies as Supply[]);
  }

  constructor({ sales, holdings }: Pick<Books, 'sales' | 'holdings'>, supplies: Supply[]) {
    for (const sale of sales) this.#sales.set(sale.id, sale);
    for (const { saleId, campaign, buyerId, units } of holdings) this.#hold({ id: saleId, campaign }, buyerId, units);
    this.#supplies = supplies;
  }

  fits({ saleId, buyerId, quantity }: Order): boolean {
    const sale = this.#sales.get(saleId);
    if (!sale || quantity > remainingOf(sale)) return false;
    if (this.#hold(sale, buyerId, 0) + quantity > sale.limitPerBuyer) return false;
    const supply = this.#supplies.find(({ item }) => item.sku === sale.sku);
    if (!supply) return true;
    const sales = supply.sales.map((other) =>
      other.id === saleId ? { ...sale, claimed: sale.claimed + quantity } : (this.#sales.get(other.id) ?? other),
    );
    return !refuseOverPromise({ ...supply, sales });
  }

  /** Notes that `order` took `units`, or gave them back. */
  move({ saleId, buyerId }: Order, units: number): void {
    const sale = this.#sales.get(saleId);
    if (!sale) return;
    sale.claimed += units;
    this.#hold(sale, buyerId, units);
  }

  #hold(sale: Pick<Sale, 'id' | 'campaign'>, buyerId: string, units: number): number {
    const key = `${scopeOf(sale)}\n${buyerId}`;
    const total = (this.#buyerUnits.get(key) ?? 0) + units;
    this.#buyerUnits.set(key, total);
    return total;
  }
}
