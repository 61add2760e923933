import type { VNode } from 'preact';
import { formatTime, inWords } from '../shared/format.ts';
import { useAction, useList } from '../shared/loading.ts';
import { Heading, Listed } from '../shared/parts.tsx';
import { admin, list, type Refund } from './admin.ts';
import { CommandButton, RefusalNotice } from './command-button.tsx';
import { formatPayment } from './payment-amount.ts';
import { Table } from './table.tsx';
import { UnmatchedPayments } from './unmatched-payments.tsx';

/** A rehearsal's refunds and payments are listed only under its own `saleId`. */
export function RefundsPage({ saleId }: { saleId: string | undefined }): VNode {
  const refunds = useList(list<Refund>('/refunds', { saleId }), [saleId], 5000);
  const action = useAction();
  return (
    <>
      <Heading title={saleId ? 'Refunds due in one sale' : 'Refunds due'} />
      <p class="soft">Doorbuster moves no money. Pay each back with your payment provider, then mark it here.</p>
      <UnmatchedPayments saleId={saleId} action={action} onDue={() => refunds.reload()} />
      <Listed from={refunds} empty="No refund is due.">
        {(rows) => (
          <Table
            label="Refunds due"
            rows={rows}
            keyOf={({ id }) => id}
            columns={[
              ['Payment', ({ orderId, paymentId }) => <a href={`#/orders/${orderId}`}>{paymentId}</a>],
              ['Reason', ({ reason }) => inWords(reason)],
              ['Due since', ({ dueAt }) => formatTime(dueAt)],
              ['Amount', formatPayment, 'number'],
              [
                'Action',
                ({ id, paymentId }) => (
                  <CommandButton
                    action={action}
                    ask={`Has ${paymentId} been paid back? This cannot be undone.`}
                    act={() => admin('POST', `/refunds/${id}/complete`).finally(() => refunds.reload())}
                  >
                    Mark as refunded
                  </CommandButton>
                ),
                'number',
              ],
            ]}
          />
        )}
      </Listed>
      <RefusalNotice of={action} />
    </>
  );
}
