import type { VNode } from 'preact';
import { formatTime, inWords } from '../shared/format.ts';
import { type Action, type Listing, useList } from '../shared/loading.ts';
import { type Children, Listed } from '../shared/parts.tsx';
import { admin, list, type Refund } from './admin.ts';
import { CommandButton } from './command-button.tsx';
import { formatPayment } from './payment-amount.ts';
import { type Column, Table } from './table.tsx';

/** Those that are still owed come oldest first. */
export function useRefunds(status: Refund['status'], saleId: string | undefined): Listing<Refund> {
  const sort = status === 'refunded' ? 'newest' : 'oldest';
  return useList(list<Refund>('/refunds', { status, saleId, sort }), [saleId], 5000);
}

interface Commands {
  action: Action;
  onChange(this: void): void;
}

function RefundActions({ refund, action, onChange }: Commands & { refund: Refund }): VNode {
  const { id, status, paymentId } = refund;
  const send = (step: string) => (): Promise<unknown> => admin('POST', `/refunds/${id}/${step}`).finally(onChange);
  return (
    <>
      {status === 'failed' && (
        <CommandButton needs="serveOrders" action={action} act={send('retry')}>
          Send again
        </CommandButton>
      )}{' '}
      <CommandButton
        needs="recordPayments"
        action={action}
        ask={`Has ${paymentId} been paid back? This cannot be undone.`}
        act={send('complete')}
      >
        Mark as refunded
      </CommandButton>
    </>
  );
}

function columnsFor(rows: Refund[], commands: Commands): Column<Refund>[] {
  const status = rows[0]?.status;
  const columns: Column<Refund>[] = [
    ['Payment', ({ orderId, paymentId }) => <a href={`#/orders/${orderId}`}>{paymentId ?? 'None'}</a>],
    ['Reason', ({ reason }) => inWords(reason)],
    [status === 'refunded' ? 'Refunded' : 'Due since', ({ dueAt, refundedAt }) => formatTime(refundedAt ?? dueAt)],
  ];
  if (rows.some(({ failure }) => failure)) columns.push(['Stripe says', ({ failure }) => failure]);
  columns.push(['Amount', formatPayment, 'number']);
  if (status === 'due' || status === 'failed') {
    columns.push(['Action', (refund) => <RefundActions refund={refund} {...commands} />, 'number']);
  }
  return columns;
}

/** The refunds in one status. Without `empty`, it shows nothing while there are none. `children` says what to do. */
export function RefundList(
  props: Commands & Children & { title: string; from: Listing<Refund>; empty?: string },
): VNode | null {
  const { title, from, empty, children, ...commands } = props;
  if (!empty && !from.problem && !from.value?.data.length) return null;
  return (
    <>
      <h2>{title}</h2>
      {children && <p class="soft">{children}</p>}
      <Listed from={from} empty={empty}>
        {(rows) => <Table label={title} rows={rows} keyOf={({ id }) => id} columns={columnsFor(rows, commands)} />}
      </Listed>
    </>
  );
}
