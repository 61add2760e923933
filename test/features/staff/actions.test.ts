import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { Entries } from '../../support/entries.ts';
import { bodyOf, expectProblem } from '../../support/http.ts';
import { secondsFromNow } from '../../support/wait.ts';

describe('the action log', () => {
  const { shop, campaigns } = useCampaigns();
  const logOf = async (target: string) => (await shop.read(`/actions?${new URLSearchParams({ target })}`)).data;
  const namesIn = async (target: string) => (await logOf(target)).map(({ action }) => action);

  it('shows a price that went down and up again, with who did it, and no repeat or refusal', async () => {
    const { name, token } = await shop.key('manager');
    const sale = await shop.sale({ price: 18_900 });
    for (const price of [189, 189, -1, 18_900]) await shop.admin('PATCH', `/sales/${sale.id}`, { price }, { token });
    const [created, ...changes] = await logOf(sale.id);
    expect(created).to.include({ actor: 'ADMIN_TOKEN', action: 'createSale', before: null });
    expect(created.after).to.include({ price: 18_900, quantity: 5 });
    expect(changes.map(({ actor, before, after }) => [actor, before, after])).to.deep.equal([
      [name, { price: 18_900 }, { price: 189 }],
      [name, { price: 189 }, { price: 18_900 }],
    ]);
    expect(
      (await shop.read(`/actions?${new URLSearchParams({ actor: name, sort: 'newest', limit: '1' })}`)).data,
    ).to.deep.equal([changes[1]]);
  });

  it('is written with the change, or neither is', async () => {
    const sale = await shop.sale();
    await shop.sql("ALTER TABLE actions ADD CONSTRAINT refusing CHECK (action <> 'endSale' OR target <> ?)", sale.id);
    expect((await shop.admin('POST', `/sales/${sale.id}/end`)).status).to.equal(500);
    await shop.sql('ALTER TABLE actions DROP CONSTRAINT refusing');
    expect(await shop.read(`/sales/${sale.id}`)).to.include({ state: 'open' });
  });

  it('covers items, sales, campaigns and codes, and holds no code', async () => {
    const campaign = await campaigns.open({}, {});
    const { id, sku } = campaign.sales[0]!;
    await shop.admin('PATCH', `/items/${sku}`, { name: 'Pot' });
    await shop.restock(`/items/${sku}`, 2);
    await shop.restock(`/sales/${id}`, 1);
    await shop.admin('PATCH', campaign.path, { capacity: 5 });
    await campaigns.addCodes(campaign, { codes: ['SECRET-CODE'] });
    await shop.admin('PATCH', `${campaign.path}/codes/SECRET-CODE`, { revoked: true });
    await shop.admin('PATCH', `${campaign.path}/sales`, { paused: true });
    await shop.admin('POST', `${campaign.path}/end`);
    expect(await namesIn(sku)).to.deep.equal(['createItem', 'changeItem', 'restockItem']);
    expect(await namesIn(id)).to.deep.equal(['createSale', 'restockSale', 'changeCampaignSales', 'endCampaign']);
    expect(await namesIn(campaign.name)).to.deep.equal([
      'createCampaign',
      'changeCampaign',
      'addAccessCodes',
      'changeAccessCode',
    ]);
    expect(JSON.stringify(await logOf(campaign.name))).not.to.include('SECRET');
  });

  it('covers orders, carts, payments, refunds and entries, and nothing that a buyer does', async () => {
    const order = await shop.buy(await shop.sale());
    await shop.transition('extend', order, { payBy: secondsFromNow(3600) });
    expectProblem(await shop.pay(order, { amount: 1 }), 422, 'wrong_amount');
    await shop.admin('POST', `/payments/${(await shop.read(`/payments?orderId=${order.id}`)).data[0].id}/refund`);
    await shop.pay(order);
    await shop.transition('ship', order);
    await shop.receive(order);
    await shop.admin('PATCH', `/orders/${order.id}`, { shipping: { carrier: 'DHL' } });
    await shop.admin('POST', `/refunds/${(await shop.refund(order, { amount: 5 })).body.id}/complete`);
    const log = await logOf(order.id);
    expect(log.map(({ action }) => action).join()).to.equal(
      'extendOrder,payOrder,refundPayment,payOrder,shipOrder,changeOrder,refundOrder,completeRefund',
    );
    expect([log[4].before.status, log[4].after.status]).to.deep.equal(['paid', 'shipped']);

    const cart = await campaigns.buyCart((await campaigns.open({}, {}, {})).sales);
    await campaigns.pay(cart);
    await campaigns.transition('cancel', cart);
    for (const { id } of cart.orders) expect(await namesIn(id)).to.deep.equal(['payCart', 'cancelCart']);

    const entries = new Entries(shop);
    const entry = await entries.enter((await entries.soldOut()).sale);
    bodyOf(await entries.reject(entry));
    expect(await namesIn(entry.id)).to.deep.equal(['rejectEntry']);
  });
});
