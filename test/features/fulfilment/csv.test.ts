import { expect } from 'chai';
import { parse } from 'csv-parse/sync';
import type { Sale } from '../../support/client.ts';
import { useDeployment } from '../../support/deployment.ts';
import type { FaultProxy } from '../../support/fault-proxy.ts';
import { bodyOf, expectInvalid, expectProblem } from '../../support/http.ts';
import type { Instance } from '../../support/instance.ts';
import { ADMIN_TOKEN } from '../../support/tokens.ts';
import { eventually } from '../../support/wait.ts';

const MANY = 4500;
const FORMULA = /^[\s"]*[-=+@＝]/;
const EMPTY_CELLS = Object.fromEntries(
  'cartId shippingName shippingAddress shippingPhone shippingEmail carrier trackingNumber trackingUrl'
    .split(' ')
    .map((name) => [name, '']),
);
const NEXT_PAGE = [/from orders/, /`id` > /];

describe('Orders as CSV', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 0 });
  let mysql: FaultProxy;
  let instance: Instance;
  let big: Sale;

  const download = (query: string) =>
    shop.admin('GET', `/orders?${query}`, undefined, { headers: { accept: 'text/csv' } });
  const rows = async (query: string) => parse<any>(bodyOf(await download(query)), { bom: true, columns: true });
  const ids = async (query: string) => (await rows(query)).map(({ id }) => id);

  function beginDownload(signal?: AbortSignal) {
    const headers = { accept: 'text/csv', authorization: `Bearer ${ADMIN_TOKEN}` };
    return fetch(`${instance.url}/v1/admin/orders?saleId=${big.id}`, { headers, signal });
  }

  before(async () => {
    mysql = await shop.proxy('DATABASE_URL');
    instance = await shop.start({ DATABASE_URL: mysql.url });
    big = await shop.sale();
    const { id } = await shop.buy(big);
    const copies = Array.from({ length: MANY - 1 }, (_, n) => `${id.slice(0, 24)}${String(n).padStart(12, 'f')}`);
    await shop.sql(
      `INSERT INTO orders (id, sale_id, stock_log_id, buyer_id, idempotency_key, sku, item_name, quantity, unit_price,
         currency, created_at, pay_by) VALUES ?`,
      copies.map((copy) => [
        copy,
        big.id,
        id,
        copy,
        'key',
        big.sku,
        'Kettle',
        1,
        1999,
        'USD',
        '2020-01-01',
        '2999-01-01',
      ]),
    );
  });
  afterEach(() => mysql.heal());

  it('takes the same filters as the list', async () => {
    const sale = await shop.sale();
    const [paid, unpaid] = [await shop.buy(sale), await shop.buy(sale)];
    bodyOf(await shop.admin('POST', `/orders/${paid.id}/pay`, { paymentId: 'pay-1', amount: paid.total }));
    expect(await ids(`saleId=${sale.id}`)).to.deep.equal([paid.id, unpaid.id]);
    expect(await ids(`saleId=${sale.id}&status=unpaid`)).to.deep.equal([unpaid.id]);
    expect(await ids(`buyerId=${unpaid.buyerId}`)).to.deep.equal([unpaid.id]);
    const cells = Object.entries(await shop.read(`/orders/${paid.id}`)).map(([name, value]) => [
      name,
      `${(value as any) ?? ''}`,
    ]);
    const { shipping: _, ...fields } = Object.fromEntries(cells);
    expect(await rows('paymentId=pay-1')).to.deep.equal([{ ...fields, ...EMPTY_CELLS }]);
    expectInvalid(await download('status=lost'), 'status');
  });

  it('has every order once, over several pages, unless it is given a limit', async () => {
    const stored = (await shop.sql('SELECT id FROM orders WHERE sale_id = ? ORDER BY id', big.id)).map(({ id }) => id);
    expect(await ids(`saleId=${big.id}`))
      .to.deep.equal(stored)
      .and.have.length(MANY);
    expect(await ids(`saleId=${big.id}&after=${stored[4]}&limit=3`)).to.deep.equal(stored.slice(5, 8));
  });

  it('is a byte order mark and a header when nothing matches', async () => {
    for (const query of ['buyerId=nobody', 'paymentId=none']) {
      const answer = await download(query);
      expect(answer.headers['content-type']).to.equal('text/csv; charset=utf-8');
      expect(bodyOf(answer)).to.match(/^"id",[^\n]*"expiredAt","shopMetadata","cartId",[^\n]*"trackingUrl"\r\n$/);
    }
    const bytes = Buffer.from(await (await beginDownload()).arrayBuffer());
    expect(bytes.toString('hex', 0, 3)).to.equal('efbbbf');
  });

  it('keeps any script, quotes, commas and line breaks', async () => {
    const text = 'Zoë, "李" مرحبا; 🎉';
    const sale = await shop.sale({ sku: (await shop.item({ name: text })).sku });
    const metadata = { address: `${text}\r\nsecond line\\` };
    await shop.buy(sale, { buyer: text, key: 'a,"b', metadata });
    const [row] = await rows(`saleId=${sale.id}`);
    expect(row).to.include({ buyerId: text, itemName: text, idempotencyKey: 'a,"b' });
    expect(JSON.parse(row.metadata)).to.deep.equal(metadata);
  });

  it("makes no formula of a buyer's text, also where cells are split at semicolons", async () => {
    const texts = ['=1+1', '+1+1', '-1+1', '@SUM(1)', ' =1+1', '＝1+1', 'a;=1+1;', 'a; "=1+1";'];
    const sale = await shop.sale({ quantity: texts.length });
    for (const text of texts) {
      const key = text.replace('＝', '=');
      const { id, total } = await shop.buy(sale, { buyer: text, key, metadata: { [text]: text } });
      bodyOf(await shop.admin('POST', `/orders/${id}/pay`, { paymentId: text, amount: total }));
    }
    const found = await rows(`saleId=${sale.id}`);
    expect(found.map(({ buyerId }) => buyerId.replace("'", ''))).to.deep.equal(texts);
    expect(found.map(({ metadata }) => JSON.parse(metadata))).to.deep.equal(texts.map((text) => ({ [text]: text })));
    const atSemicolons = bodyOf(await download(`saleId=${sale.id}`)).split(/[;\n]/);
    for (const cell of [...found.flatMap(Object.values), ...atSemicolons]) expect(cell).not.to.match(FORMULA);
  });

  it('ends when the client hangs up', async () => {
    const stalled = mysql.strike({ at: NEXT_PAGE, on: 'reply', fault: 'stall' });
    const client = new AbortController();
    await Promise.all([beginDownload(client.signal), stalled]);
    client.abort();
    mysql.heal();
    await instance.printed(/a CSV export was cut short/);
    expect(await ids(`saleId=${big.id}`)).to.have.length(MANY);
  });

  it('breaks the download when MySQL fails half-way, and is a 503 before it began', async () => {
    const stalled = mysql.strike({ at: NEXT_PAGE, on: 'request', fault: 'stall' });
    const [response] = await Promise.all([beginDownload(), stalled]);
    mysql.breakAll('cut');
    expect(response.status).to.equal(200);
    expect(await response.text().catch((error) => error)).to.be.an('error');
    expectProblem(await download(''), 503, 'unavailable');
    mysql.heal();
    await eventually(async () => expect(await ids('limit=1')).to.have.length(1));
  });
});
