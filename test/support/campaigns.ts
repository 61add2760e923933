import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import type { Call, Purchase, Sale } from './client.ts';
import { Deployment, type Plan } from './deployment.ts';
import { bodyOf } from './http.ts';
import { INSTALL_MS } from './servers.ts';
import { tokenFor } from './tokens.ts';
import { eventually } from './wait.ts';

/** One unit of a sale, or so many, perhaps with more fields of the line. */
export type Line = { id: string } | [sale: { id: string }, quantity: number, more?: object];

/** The operator and the buyers of campaigns. */
export class Campaigns {
  readonly #shop: Deployment;

  constructor(shop: Deployment) {
    this.#shop = shop;
  }

  /** A new campaign, with a sale of an item of its own for each of `sales`. By default each has 10 units and a limit of 10. */
  async open(campaign: object, ...sales: object[]): Promise<{ name: string; path: string; sales: Sale[] }> {
    const { name } = bodyOf(await this.#shop.admin('POST', '/campaigns', { name: randomUUID(), ...campaign }), 201);
    const made: Sale[] = [];
    for (const terms of sales)
      made.push(await this.#shop.sale({ campaign: name, quantity: 10, limitPerBuyer: 10, ...terms }));
    return { name, path: `/campaigns/${encodeURIComponent(name)}`, sales: made };
  }

  async addCodes({ path }: { path: string }, json: object, call?: Call) {
    return bodyOf(await this.#shop.admin('POST', `${path}/codes`, json, call), 201).data;
  }

  async usedOf({ path }: { path: string }, code: string) {
    return (await this.#shop.read(`${path}/codes?code=${code}`)).data[0].used;
  }

  cart(lines: Line[], purchase: Purchase = {}) {
    const { buyer = randomUUID(), key = randomUUID(), metadata, pass, code, claims, ...call } = purchase;
    const json = lines.map((line) =>
      Array.isArray(line) ? { saleId: line[0].id, quantity: line[1], ...line[2] } : { saleId: line.id },
    );
    return this.#shop.call('POST', '/v1/carts', {
      token: tokenFor(buyer, claims),
      json: { lines: json, metadata, pass, code },
      ...call,
      headers: { 'idempotency-key': key, ...call.headers },
    });
  }

  async buyCart(lines: Line[], purchase?: Purchase) {
    return bodyOf(await this.cart(lines, purchase), 201);
  }

  pay(cart: { id: string; total: number }, notice = {}) {
    return this.transition('pay', cart, { paymentId: randomUUID(), amount: cart.total, ...notice });
  }

  /** As the operator. */
  transition(name: 'pay' | 'extend' | 'cancel', cart: { id: string }, json?: object) {
    return this.#shop.admin('POST', `/carts/${cart.id}/${name}`, json);
  }

  /** As the cart's buyer. */
  cancel(cart: { id: string; buyerId: string }) {
    return this.#shop.call('POST', `/v1/carts/${cart.id}/cancel`, { token: tokenFor(cart.buyerId) });
  }

  /** Lets the cart fall due, and gives it once it has expired. */
  async expire(cart: { id: string; orders: { id: string }[] }) {
    await this.#shop.fallDue(...cart.orders);
    return eventually(async () => {
      const now = await this.#shop.read(`/carts/${cart.id}`);
      expect(now.status).to.equal('expired');
      return now;
    });
  }

  async remaining(...sales: Sale[]) {
    return Promise.all(sales.map(async ({ id }) => (await this.#shop.read(`/sales/${id}`)).remaining));
  }

  /** The product's own audit of all sales. */
  async expectAuditPasses() {
    const { stdout } = await this.#shop.run(['audit', '--json']);
    expect(JSON.parse(stdout).problems).to.deep.equal([]);
  }
}

/** Two instances. After the tests of the enclosing `describe`, all that they have stored must pass the audit. */
export function useCampaigns(plan: Plan = {}) {
  const shop = new Deployment();
  const campaigns = new Campaigns(shop);
  before(function () {
    this.timeout(INSTALL_MS);
    return shop.open({ broker: 'embedded', ...plan });
  });
  after(() => campaigns.expectAuditPasses().finally(() => shop.close()));
  return { shop, campaigns };
}
