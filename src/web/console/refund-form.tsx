import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isLive, unitsOf } from '../../domain/order.ts';
import { plural } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import type { Refund, ShopOrder } from './admin.ts';
import { EarlierAttempt, useCreate } from './create-once.tsx';
import { Check, Field, Form } from './form.tsx';

const REASONS: [string, string][] = [
  ['return', 'Return'],
  ['goodwill', 'Goodwill'],
  ['chargeback', 'Chargeback: the bank has taken it already'],
];

const NEXT_STEP: Partial<Record<Refund['status'], string>> = {
  due: ' Pay it back with your payment provider, then mark it under Payments.',
  sending: ' It is being sent to Stripe.',
};

function describe(
  { amount, quantity, restock }: Pick<Refund, 'amount' | 'quantity' | 'restock'>,
  currency: string,
): string {
  const units = `, with ${plural(quantity, 'unit')} ${restock ? 'to sell again' : 'written off'}`;
  return `a refund of ${formatMoney(amount, currency)}${quantity > 0 ? units : ''}`;
}

export function RefundForm({ order, onDone }: { order: ShopOrder; onDone(this: void): void }): VNode {
  const { id, currency, status, amountPaid, amountRefunded, unitPrice } = order;
  const creation = useCreate<Refund>(`/orders/${id}/refunds`);
  const [made, setMade] = useState<Refund>();
  return (
    <section class="stack">
      <h2>Refund or return</h2>
      <Form
        key={made?.id}
        label="Refund"
        disabled={!isLive(status) && amountRefunded === amountPaid && !creation.inDoubt}
        save={async (values) => {
          const amount = values.money('amount', currency) ?? 0;
          const asked = { amount, quantity: values.count('quantity') ?? 0, restock: values.flag('restock') };
          values.check();
          if (!confirm(`Make ${describe(asked, currency)}? This cannot be undone.`)) return;
          const refund = await creation.send({ ...asked, reason: values.choice('reason') }).finally(onDone);
          if (!refund) return;
          setMade(refund);
          creation.startAnother();
        }}
      >
        <Field
          name="amount"
          label="Amount to refund"
          type="price"
          required
          hint={`${formatMoney(amountPaid - amountRefunded, currency)} is left. A unit cost ${formatMoney(unitPrice, currency)}.`}
        />
        <Field name="reason" label="Reason" choices={REASONS} />
        <Field
          name="quantity"
          label="Units given back"
          type="count"
          hint={`Optional. The order holds ${plural(unitsOf(order), 'unit')}.`}
        />
        <Check name="restock" label="Sell these units again. Otherwise they are written off" initial={false} />
        <EarlierAttempt of={creation} noun="refund">
          {(refund) => `made ${describe(refund, currency)}`}
        </EarlierAttempt>
      </Form>
      <p role="status" class={made ? 'notice good' : 'unseen'}>
        {made && `Recorded ${describe(made, currency)}.${NEXT_STEP[made.status] ?? ''}`}
      </p>
    </section>
  );
}
