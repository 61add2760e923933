import { expect } from 'chai';
import { bodyOf, expectProblem } from '../../support/http.ts';
import { useStripe } from '../../support/stripe.ts';
import { eventually } from '../../support/wait.ts';

describe('refunds and disputes at Stripe', () => {
  const { shop, stripe, ledger, openPage, expectOrder, paidOrder, expectRefunds } = useStripe();
  const refund = async (order, amount = 1999) => bodyOf(await shop.refund(order, { amount }), 201);
  const sentFor = ({ paymentId }, count = 1) =>
    eventually(() => {
      expect(ledger.refundsOf(paymentId)).to.have.length(count);
      return ledger.refundsOf(paymentId).at(-1);
    });
  const withoutWebhooks = () => Object.assign(stripe, { onEvent: () => {} });

  it('sends a refund, and never lists it as due for the shop to pay', async () => {
    const order = await paidOrder();
    ledger.refundStatus = () => 'pending';
    const { id, status } = await refund(order);
    expect(status).to.equal('sending');
    const sent = await sentFor(order);
    expectProblem(await shop.admin('POST', `/refunds/${id}/complete`), 409, 'wrong_status');
    ledger.endRefund(sent, true);
    await expectOrder(order, { amountRefunded: 1999, amountRefundPending: 0 });
    expect((await shop.eventsOf(order)).map(({ type }) => type).slice(2)).to.deep.equal([
      'order.updated',
      'payment.refunded',
    ]);
  });

  for (const hoursLater of [0, 25]) {
    it(`sends it once if Stripe's answer is lost, and it is tried again ${hoursLater} hours later`, async () => {
      const order = await paidOrder();
      withoutWebhooks();
      stripe.faultOf = (call) => (call === 'GET /v1/events' ? 500 : 'lost');
      const { id } = await refund(order);
      await eventually(async () =>
        expect((await expectRefunds(order, [['return', 'sending', 1999]]))[0].failure).to.be.a('string'),
      );
      if (hoursLater > 0) stripe.forgetKeys();
      stripe.faultOf = (call) => (call === 'GET /v1/events' ? 500 : undefined);
      await shop.sql(
        'UPDATE refunds SET next_attempt_at = UTC_TIMESTAMP(3), due_at = due_at - INTERVAL ? HOUR WHERE id = ?',
        hoursLater,
        id,
      );
      expect((await expectRefunds(order, [['return', 'refunded', 1999]]))[0].failure).to.equal(null);
      await sentFor(order);
    });
  }

  it('shows a refund that fails, even after it had succeeded, and sends it again when asked', async () => {
    const order = await paidOrder();
    const { id } = await refund(order);
    await expectRefunds(order, [['return', 'refunded', 1999]]);
    const first = await sentFor(order);
    ledger.endRefund(first, false);
    const [failed] = await expectRefunds(order, [['return', 'failed', 1999]]);
    expect(failed.failure).to.include('expired_or_canceled_card');
    for (let time = 0; time < 2; time++) bodyOf(await shop.admin('POST', `/refunds/${id}/retry`));
    await expectRefunds(order, [['return', 'refunded', 1999]]);
    await sentFor(order, 2);
    expect((await shop.eventsOf(order)).map(({ type }) => type).slice(3)).to.deep.equal([
      'payment.refunded',
      'payment.refund_failed',
      'payment.refunded',
    ]);
  });

  it('records a refund from the dashboard, even if it is told before its payment', async () => {
    const order = await shop.buy(await shop.sale());
    withoutWebhooks();
    ledger.refund({ payment_intent: ledger.pay((await openPage(order)).id), amount: 500 });
    for (const event of ledger.events.slice(-2).reverse()) bodyOf(await stripe.deliver(event));
    await expectRefunds(order, [['dashboard', 'refunded', 500]]);
    bodyOf(await shop.transition('cancel', order));
    await expectRefunds(order, [
      ['dashboard', 'refunded', 500],
      ['cancelled', 'refunded', 1499],
    ]);
  });

  it('finds a dispute whose webhook never came, and takes no inquiry for one', async () => {
    const order = await paidOrder();
    bodyOf(
      await stripe.deliver({
        type: 'charge.dispute.created',
        data: { object: ledger.dispute(order.paymentId, 'warning_needs_response') },
      }),
    );
    expect(await shop.sql('SELECT id FROM stripe_repayments WHERE payment_id = ?', order.paymentId)).to.be.empty;
    withoutWebhooks();
    ledger.dispute(order.paymentId);
    await shop.sql('UPDATE stripe_cursor SET next_read_at = UTC_TIMESTAMP(3)');
    await expectRefunds(order, [['chargeback', 'refunded', 5997]]);
    expectProblem(await shop.refund(order, { amount: 1 }), 422, 'refund_too_large');
  });

  it('refunds a cancelled order only once its dispute is won', async () => {
    const order = await paidOrder();
    const dispute = ledger.dispute(order.paymentId);
    await expectOrder(order, { amountRefunded: 5997 });
    bodyOf(await shop.transition('cancel', order));
    await expectRefunds(order, [['chargeback', 'refunded', 5997]]);
    ledger.closeDispute(dispute, 'won');
    await expectRefunds(order, [
      ['chargeback', 'reversed', 5997],
      ['cancelled', 'refunded', 5997],
    ]);
  });

  it('lets a dispute settle the refund that Stripe refused because of it', async () => {
    const order = await paidOrder();
    withoutWebhooks();
    stripe.faultOf = (call) => (call === 'GET /v1/events' ? 500 : undefined);
    ledger.dispute(order.paymentId);
    const event = ledger.events.at(-1);
    await refund(order);
    expect((await expectRefunds(order, [['return', 'failed', 1999]]))[0].failure).to.include('charge_disputed');
    bodyOf(await stripe.deliver(event));
    await expectRefunds(order, [
      ['return', 'refunded', 1999],
      ['chargeback', 'refunded', 3998],
    ]);
  });

  it('keeps a refund that is told before the failure which made room for it', async () => {
    const order = await paidOrder();
    const first = ledger.refund({ payment_intent: order.paymentId, amount: 5997 });
    await expectOrder(order, { amountRefunded: 5997 });
    withoutWebhooks();
    stripe.faultOf = () => 500;
    ledger.endRefund(first, false);
    const second = ledger.refund({ payment_intent: order.paymentId, amount: 1000 });
    const [failure, next] = ledger.events.slice(-2);
    bodyOf(await stripe.deliver(next));
    await eventually(async () =>
      expect(
        await shop.sql(
          'SELECT 1 FROM stripe_repayments WHERE id = ? AND next_attempt_at > UTC_TIMESTAMP(3)',
          second.id,
        ),
      ).to.have.length(1),
    );
    bodyOf(await stripe.deliver(failure));
    await expectRefunds(order, [
      ['dashboard', 'reversed', 5997],
      ['dashboard', 'refunded', 1000],
    ]);
  });

  it('takes orders, payments and refunds while Stripe hangs', async () => {
    const order = await paidOrder();
    let calls = 0;
    stripe.faultOf = (call) => (call === 'POST /v1/refunds' && calls++ === 0 ? 'hung' : undefined);
    await refund(order);
    await eventually(() => expect(calls).to.equal(1));
    bodyOf(await shop.pay(await shop.buy({ id: order.saleId } as any)));
    await refund(order, 1);
    await expectOrder(order, { amountRefunded: 2000, amountRefundPending: 0 }, 40_000);
    expect(ledger.repaid(order.paymentId)).to.equal(2000);
  });
});
