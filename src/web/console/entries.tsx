import type { VNode } from 'preact';
import type { Entry } from '../../client/index.ts';
import { ENTRY_STATUSES } from '../../domain/entry.ts';
import { formatCount, formatTime, inWords } from '../shared/format.ts';
import { useAction, useList } from '../shared/loading.ts';
import { Badge, Listed } from '../shared/parts.tsx';
import { admin, downloadCsv, list } from './admin.ts';
import { CommandButton, RefusalNotice } from './command-button.tsx';
import { Field } from './form.tsx';
import { Search, statusChoices } from './search.tsx';
import { Table } from './table.tsx';

function Outcome({ entry: { status, orderId, reason } }: { entry: Entry }): VNode {
  return (
    <>
      <Badge code={status} /> {orderId && <a href={`#/orders/${orderId}`}>Its order</a>}
      {reason && reason !== 'operator' && <span class="small soft">{inWords(reason)}</span>}
    </>
  );
}

export function EntriesPage({ query }: { query: URLSearchParams }): VNode {
  const { saleId, buyerId, status } = Object.fromEntries(query);
  const entries = useList(list<Entry>('/entries', { saleId, buyerId, status }), [String(query)]);
  const action = useAction();
  const reject = ({ id }: Entry): Promise<unknown> =>
    admin('POST', `/entries/${id}/reject`).finally(() => entries.reload());
  return (
    <>
      <Search
        path="/entries"
        filtersIn={(values) => ({ saleId, buyerId: values.text('buyerId', buyerId), status: values.text('status') })}
        onFind={() => entries.reload()}
        query={query}
        title={saleId ? 'Entries of one sale' : 'Entries'}
        download={(filters) => downloadCsv('/entries', filters, 'entries.csv')}
      >
        <Field name="buyerId" label="Buyer id" initial={buyerId} />
        <Field name="status" label="Status" initial={status} choices={statusChoices(ENTRY_STATUSES)} />
      </Search>
      <RefusalNotice of={action} />
      <Listed from={entries} empty={buyerId || status ? 'No entry matches.' : 'There are no entries yet.'}>
        {(rows) => (
          <Table
            label="Entries"
            rows={rows}
            keyOf={({ id }) => id}
            columns={[
              ['Entered', (entry) => <a href={`#/sales/${entry.saleId}`}>{formatTime(entry.createdAt)}</a>],
              ['Buyer', (entry) => entry.buyerId],
              ['Status', (entry) => <Outcome entry={entry} />],
              ['Units', ({ quantity }) => formatCount(quantity), 'number'],
              ['Drawn as', ({ drawPosition }) => (drawPosition ? formatCount(drawPosition) : '–'), 'number'],
              ['In line', ({ position }) => (position ? formatCount(position) : '–'), 'number'],
              [
                'Action',
                (entry) =>
                  entry.status === 'waiting' && (
                    <CommandButton
                      needs="serveBuyers"
                      action={action}
                      ask={`Reject the entry of ${entry.buyerId}? This cannot be undone, and the buyer cannot enter again.`}
                      act={() => reject(entry)}
                    >
                      Reject
                    </CommandButton>
                  ),
              ],
            ]}
          />
        )}
      </Listed>
    </>
  );
}
