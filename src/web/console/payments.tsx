import type { VNode } from 'preact';
import { formatTime } from '../shared/format.ts';
import { useAction, useList } from '../shared/loading.ts';
import { Badge, Heading, Listed } from '../shared/parts.tsx';
import { list, type Payment } from './admin.ts';
import { RefusalNotice } from './command-button.tsx';
import { formatPayment } from './payment-amount.ts';
import { RefundList, useRefunds } from './refund-list.tsx';
import { Table } from './table.tsx';
import { UnmatchedPayments } from './unmatched-payments.tsx';

/** A rehearsal's refunds and payments are listed only under its own `saleId`. */
export function PaymentsPage({ saleId }: { saleId: string | undefined }): VNode {
  const [failed, due] = [useRefunds('failed', saleId), useRefunds('due', saleId)];
  const [sending, refunded] = [useRefunds('sending', saleId), useRefunds('refunded', saleId)];
  const payments = useList(list<Payment>('/payments', { saleId, sort: 'newest' }), [saleId], 5000);
  const action = useAction();
  function reload(): void {
    for (const each of [failed, due, sending, refunded, payments]) each.reload();
  }
  const shared = { action, onChange: reload };
  return (
    <>
      <Heading title={saleId ? 'Payments of one sale' : 'Payments'} />
      <UnmatchedPayments saleId={saleId} action={action} onDue={reload} />
      <RefundList {...shared} title="Refunds that failed" from={failed}>
        Stripe could not make these, so they are still owed. Send each again, or pay it back in another way and mark it.
      </RefundList>
      <RefundList {...shared} title="Refunds due" from={due} empty="No refund is due.">
        Pay each back with your payment provider, then mark it here.
      </RefundList>
      <RefundList {...shared} title="Refunds on their way" from={sending}>
        Doorbuster sends these to Stripe. Do not pay them yourself.
      </RefundList>
      <RefundList {...shared} title="Finished refunds" from={refunded} />
      <h2>All payments</h2>
      <Listed from={payments} empty="No payment has been reported.">
        {(rows) => (
          <Table
            label="All payments"
            rows={rows}
            keyOf={({ id }) => id}
            columns={[
              ['Payment', ({ orderId, paymentId }) => <a href={`#/orders/${orderId}`}>{paymentId}</a>],
              ['Status', ({ status }) => <Badge code={status} />],
              ['Reported', ({ createdAt }) => formatTime(createdAt)],
              ['Amount', formatPayment, 'number'],
              ['Refunded', ({ amountRefunded: amount, currency }) => formatPayment({ amount, currency }), 'number'],
            ]}
          />
        )}
      </Listed>
      <RefusalNotice of={action} />
    </>
  );
}
