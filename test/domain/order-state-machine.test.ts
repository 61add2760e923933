import { expect } from 'chai';
import fc from 'fast-check';
import { OrderChanges } from '../../src/domain/order-changes.ts';
import { OrderStateMachine } from '../../src/domain/order-state-machine.ts';
import { Refusal } from '../../src/domain/refusal.ts';
import { NO_ENTRIES, NOT_RESERVED } from '../../src/domain/sale.ts';
import { StockAvailability } from '../../src/domain/stock-availability.ts';

const NOW = 1_800_000_000_000;
const PRICE = 250;
const LIVE = ['unpaid', 'paid', 'shipped', 'received'];
const timeAt = (offset: number) => new Date(NOW + offset).toISOString();

const world = fc.record({
  sales: fc.array(
    fc.record({
      spare: fc.nat(3),
      limitPerBuyer: fc.integer({ min: 1, max: 4 }),
      campaign: fc.constantFrom(null, 'shoe'),
      ended: fc.boolean(),
    }),
    { minLength: 2, maxLength: 2 },
  ),
  spareSupply: fc.nat(2),
  orders: fc.array(
    fc.record({
      saleId: fc.constantFrom('0', '1'),
      buyerId: fc.constantFrom('ann', 'bo'),
      quantity: fc.integer({ min: 1, max: 2 }),
      status: fc.constantFrom('unpaid', 'expired'),
      payBy: fc.constantFrom(timeAt(0), timeAt(1)),
    }),
    { minLength: 4, maxLength: 4 },
  ),
  commands: fc.array(
    fc.record({
      transition: fc.constantFrom(
        'pay',
        'pay',
        'pay',
        'extend',
        'ship',
        'receive',
        'cancelAsBuyer',
        'cancelAsOperator',
        'expire',
      ),
      orderId: fc.constantFrom('0', '1', '2', '3', 'missing'),
      paymentId: fc.constantFrom('p', 'P', 'q', 'r', 's'),
      short: fc.constantFrom(0, 0, 0, 1),
    }),
    { maxLength: 40, size: 'max' },
  ),
});

const unitsOf = (orders) => orders.reduce((sum, order) => sum + (LIVE.includes(order.status) ? order.quantity : 0), 0);

/** The plain model: it counts everything again from the list of orders. Both sales are of one item. */
class Model {
  readonly orders: any[];
  readonly sales: any[];
  readonly supplied: number;
  /** By `paymentId`: the order that it was last reported for, and what became of it. */
  readonly payments = new Map<string, { orderId: string; fate: 'accepted' | 'refund_due' | 'unmatched' }>();

  constructor({ sales, orders, spareSupply }) {
    this.orders = orders.map((order, index) => ({ ...order, id: String(index) }));
    this.sales = sales.map((sale, index) => {
      const id = String(index);
      return { ...sale, id, sku: 'sku', quantity: this.claimed(id) + sale.spare };
    });
    this.supplied = this.promised() + spareSupply;
  }

  claimed(id: string) {
    return unitsOf(this.orders.filter(({ saleId }) => saleId === id));
  }

  promised() {
    return this.sales.reduce((sum, sale) => sum + (sale.ended ? this.claimed(sale.id) : sale.quantity), 0);
  }

  fits({ saleId, buyerId, quantity }) {
    const sale = this.sales[saleId];
    const counts = (order) => order.saleId === saleId || (sale.campaign && this.sales[order.saleId].campaign);
    return (
      this.claimed(saleId) + quantity <= sale.quantity &&
      unitsOf(this.orders.filter((order) => order.buyerId === buyerId && counts(order))) + quantity <=
        sale.limitPerBuyer &&
      (!sale.ended || this.promised() + quantity <= this.supplied)
    );
  }

  fateOf(paymentId: string) {
    const payment = this.payments.get(paymentId);
    const isCancelled = payment?.fate === 'accepted' && this.orders[payment.orderId].status === 'cancelled';
    return isCancelled ? 'refund_due' : payment?.fate;
  }

  pay(order, { orderId, paymentId, short }) {
    const fate = this.fateOf(paymentId) ?? 'unmatched';
    if (fate !== 'unmatched' && this.payments.get(paymentId)!.orderId !== orderId) return 'payment_reused';
    if (fate === 'refund_due') return fate;
    if (fate === 'accepted') return short ? 'wrong_amount' : order.status;
    if (!order || short) {
      this.payments.set(paymentId, { orderId, fate: 'unmatched' });
      return order ? 'wrong_amount' : 'not_found';
    }
    const usable = order.status === 'unpaid' || (order.status === 'expired' && this.fits(order));
    this.payments.set(paymentId, { orderId, fate: usable ? 'accepted' : 'refund_due' });
    if (usable) order.status = 'paid';
    return usable ? 'paid' : 'refund_due';
  }

  apply(command) {
    const order = this.orders[command.orderId];
    if (command.transition === 'pay') return this.pay(order, command);
    if (!order) return 'not_found';
    const moves = {
      extend: order.payBy === timeAt(9) ? Object.fromEntries(LIVE.map((same) => [same, same])) : { unpaid: 'unpaid' },
      ship: { paid: 'shipped', shipped: 'shipped', received: 'received' },
      receive: { shipped: 'received', received: 'received' },
      cancelAsBuyer: { unpaid: 'cancelled', cancelled: 'cancelled' },
      cancelAsOperator: { unpaid: 'cancelled', paid: 'cancelled', cancelled: 'cancelled' },
      expire: { unpaid: order.payBy === timeAt(0) ? 'expired' : 'unpaid' },
    };
    if (command.transition === 'expire' && order.hasExpired) return order.status;
    const status = moves[command.transition][order.status];
    if (!status) return 'wrong_status';
    if (command.transition === 'extend') order.payBy = timeAt(9);
    order.hasExpired ||= status === 'expired';
    order.status = status;
    return status;
  }
}

/** Keeps the payments that the batch would insert. */
class SeenChanges extends OrderChanges {
  readonly payments: any[] = [];

  override newPayment(payment) {
    super.newPayment(payment);
    this.payments.push(payment);
  }
}

function machineOf(model: Model, changes: OrderChanges) {
  const salesNow = () =>
    model.sales.map((sale) => ({
      ...sale,
      claimed: model.claimed(sale.id),
      draw: null,
      waitlist: null,
      entries: NO_ENTRIES,
      reserved: NOT_RESERVED,
      startsAt: new Date(0),
      endsAt: sale.ended ? new Date(NOW) : null,
    }));
  const orders = model.orders.map((order) => ({
    ...order,
    total: PRICE * order.quantity,
    currency: 'USD',
    paymentId: null,
    shopMetadata: null,
    shipping: null,
    refundedQuantity: 0,
    expiredAt: order.hasExpired ? timeAt(-1) : null,
  }));
  const usage = orders.map((order) => ({
    ...order,
    campaign: model.sales[order.saleId].campaign,
    units: unitsOf([order]),
  }));
  const supply: any = { item: { sku: 'sku', supplied: model.supplied }, sales: salesNow(), now: NOW };
  return new OrderStateMachine(
    { orders, carts: new Map(), persons: new Map(), codes: new Map() },
    { payments: [], refunds: [] },
    new StockAvailability({ sales: salesNow(), usage, now: NOW, personUnits: new Map(), codeUsesLeft: new Map() }, [
      supply,
    ]),
    changes,
    NOW,
  );
}

describe('serving a batch of transitions', () => {
  it('agrees with a model that counts everything again for each', () => {
    const seen = new Set();
    fc.assert(
      fc.property(world, (drawn) => {
        const model = new Model(drawn);
        for (const order of model.orders) order.hasExpired = order.status === 'expired';
        const changes = new SeenChanges();
        const machine = machineOf(model, changes);
        for (const command of drawn.commands) {
          const amount = PRICE * (model.orders[command.orderId]?.quantity ?? 1) - command.short;
          const payment = { paymentId: command.paymentId, amount };
          const result = machine.apply({ ...command, payment, payBy: new Date(NOW + 9) });
          const expected = model.apply(command);
          expect(result instanceof Refusal ? result.code : result.status).to.equal(expected);
          seen.add(expected);
        }
        const stored = changes.payments.map(({ paymentId, orderId, accepted, reason }) => [
          paymentId,
          orderId,
          reason ? 'refund_due' : accepted ? 'accepted' : 'unmatched',
        ]);
        expect(stored, 'each reported payment is stored once').to.deep.equal(
          [...model.payments].map(([paymentId, { orderId }]) => [paymentId, orderId, model.fateOf(paymentId)]),
        );
      }),
      { seed: 20, numRuns: 1500, includeErrorInReport: true },
    );
    expect(seen.size, 'every status and every refusal was met').to.equal(11);
  });
});
