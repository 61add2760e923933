import { expect } from 'chai';
import fc from 'fast-check';
import { Campaigns } from '../support/campaigns.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf } from '../support/http.ts';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { secondsFromNow } from '../support/wait.ts';

const SEED = 20;
const RUNS_PER_ROUTE = 150;

const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.string({ minLength: 60, maxLength: 300 }));
const value = fc.oneof(
  text,
  fc.jsonValue({ maxDepth: 3 }),
  fc.constantFrom(0, -1, 1e9, -1e9, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 1e21, null, true, '', '\ud800', '\0'),
  fc.constantFrom('0000-01-01T00:00:00Z', '0001-01-01T00:00:00+23:59', '9999-12-31T23:59:59.999Z'),
  fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
);
const urlPart = fc.oneof(text.map(encodeURIComponent), fc.stringMatching(/^[%0-9a-f.]{1,12}$/));

/** Mostly `usual`, so that a request gets past its first check and its one odd part reaches MySQL. */
function mostly<T>(usual: T, odd: fc.Arbitrary<T>) {
  return fc.oneof({ weight: 4, arbitrary: fc.constant(usual) }, odd);
}

function bodyFor(schema, usual: Record<string, unknown>) {
  const fields = Object.keys(schema.properties);
  const required = Object.fromEntries((schema.required ?? []).map((field) => [field, usual[field]]));
  const changed = fc.dictionary(fc.constantFrom(...fields), value, { maxKeys: 2 });
  return fc.oneof(
    { weight: 8, arbitrary: changed.map((changes) => JSON.stringify({ ...required, ...changes })) },
    fc.json(),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
}

describe('requests drawn at random', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });

  it('never get a 5xx from any route in /openapi.json', async () => {
    const { paths } = bodyOf(await shop.call('GET', '/openapi.json'));
    let requests = 0;

    for (const [template, operations] of Object.entries<object>(paths)) {
      for (const [method, operation] of Object.entries(operations)) {
        const { sku } = await shop.item({ stock: 1_000_000 });
        const sale = await shop.sale({
          sku,
          quantity: 1000,
          limitPerBuyer: 1000,
          endsAt: secondsFromNow(600),
          campaign: sku,
        });
        const order = await shop.buy(sale, { buyer: 'A' });
        if (/passes|challenges|waiting-room/.test(template)) await shop.change(sale, { gate: { captcha: true } });
        const cart = template.includes('/carts/') && (await new Campaigns(shop).buyCart([sale], { buyer: 'A' }));
        const realId = /\/(items|campaigns)\//.test(template)
          ? sku
          : (cart || (template.includes('/orders/') ? order : sale)).id;
        if (template.includes('{code}'))
          bodyOf(await shop.admin('POST', `/campaigns/${sku}/codes`, { codes: ['code'] }), 201);
        const queryNames = (operation.parameters ?? []).filter((given) => given.in === 'query').map(({ name }) => name);
        const schema = operation.requestBody?.content['application/json'].schema;
        if (template.endsWith('/ship')) bodyOf(await shop.pay(order));
        const ofOrders = { paymentId: 'payment', amount: order.total, payBy: secondsFromNow(3600) };
        const usual = {
          sku,
          name: 'Kettle',
          stock: 1,
          price: 1,
          currency: 'USD',
          quantity: 1,
          lines: [{ saleId: sale.id }],
          ...ofOrders,
        };
        const request = fc.record({
          id: mostly(realId, urlPart),
          query: mostly([], fc.array(fc.tuple(fc.constantFrom('other', ...queryNames), urlPart), { maxLength: 2 })),
          raw: schema ? bodyFor(schema, usual) : fc.constant(undefined),
          key: mostly(undefined, fc.string({ maxLength: 300 })),
          buyer: mostly('A', text),
          prefer: mostly(undefined, fc.oneof(fc.constant('respond-async'), fc.string())),
        });

        const neverFaults = fc.asyncProperty(request, async ({ id, query, raw, key, buyer, prefer }) => {
          const path = `${template.replace('{code}', 'code').replace(/\{\w+\}/, id)}?${query.map((pair) => pair.join('=')).join('&')}`;
          const answer = await shop.call(method, path, {
            token: template.startsWith('/v1/admin') ? ADMIN_TOKEN : tokenFor(buyer),
            headers: { 'idempotency-key': key ?? `key-${requests++}`, prefer },
            // An item's SKU must be new for the rest of its fields to be stored.
            raw: template.endsWith('/items') && typeof raw === 'string' ? raw.replace(sku, `sku-${requests}`) : raw,
          });
          expect(answer.status, `${method} ${path}: ${JSON.stringify(answer.body)}`).to.be.below(500);
          if (answer.status >= 400) expect(answer.body.code, `${method} ${path}`).to.be.a('string');
        });
        await fc.assert(neverFaults, { seed: SEED, numRuns: RUNS_PER_ROUTE, includeErrorInReport: true });
      }
    }
    expect(requests).to.be.above(1000);
  });
});
