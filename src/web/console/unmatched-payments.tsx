import type { VNode } from 'preact';
import { formatTime, plural } from '../shared/format.ts';
import { type Action, useList, useLoad } from '../shared/loading.ts';
import { Listed } from '../shared/parts.tsx';
import { admin, list, type Payment } from './admin.ts';
import { CommandButton } from './command-button.tsx';
import { formatPayment } from './payment-amount.ts';
import { Table } from './table.tsx';

const REFRESH_MS = 5000;

/** Points staff to the list from the pages that they watch. */
export function UnmatchedNotice({ orderId }: { orderId?: string }): VNode | null {
  const { value } = useLoad(
    () => list<Payment>('/payments', { status: 'unmatched', orderId })(),
    [orderId],
    REFRESH_MS,
  );
  if (!value?.data.length) return null;
  return (
    <p class="notice warn">
      {value.next && 'More than '}
      {plural(value.data.length, 'payment')} {orderId ? 'did not match this order' : 'matched no order'}.{' '}
      <a href="#/payments">See the unmatched payments</a>
    </p>
  );
}

export function UnmatchedPayments(props: { saleId: string | undefined; action: Action; onDue(): void }): VNode | null {
  const { saleId, action } = props;
  const payments = useList(list<Payment>('/payments', { status: 'unmatched', saleId }), [saleId], REFRESH_MS);
  if (!payments.problem && !payments.value?.data.length) return null;
  async function makeDue(id: string): Promise<void> {
    await admin('POST', `/payments/${id}/refund`).finally(() => payments.reload());
    props.onDue();
  }
  return (
    <>
      <h2>Unmatched payments</h2>
      <p class="soft">
        Each was reported with a wrong amount or currency, or for an order that does not exist, and paid for nothing.
        Report it again correctly, or make it due for a refund.
      </p>
      <Listed from={payments} empty="No payment is unmatched.">
        {(rows) => (
          <Table
            label="Unmatched payments"
            rows={rows}
            keyOf={({ id }) => id}
            columns={[
              ['Payment', ({ orderId, paymentId }) => <a href={`#/orders/${orderId}`}>{paymentId}</a>],
              ['Reported', ({ createdAt }) => formatTime(createdAt)],
              ['Amount', formatPayment, 'number'],
              [
                'Action',
                (payment) => (
                  <CommandButton
                    needs="serveOrders"
                    action={action}
                    ask={`Is ${payment.paymentId}, of ${formatPayment(payment)}, to be paid back? It can then pay for no order.`}
                    act={() => makeDue(payment.id)}
                  >
                    Make refund due
                  </CommandButton>
                ),
                'number',
              ],
            ]}
          />
        )}
      </Listed>
    </>
  );
}
