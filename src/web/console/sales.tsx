import type { VNode } from 'preact';
import { formatCount, formatSaleName, formatTime } from '../shared/format.ts';
import { useList } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { go, options } from '../shared/page.ts';
import { Badge, Heading, Listed } from '../shared/parts.tsx';
import { api, list, type Sale } from './admin.ts';
import { may, Needs } from './caller.tsx';
import { Field, Form } from './form.tsx';
import { StatusNotices, useStatus } from './status.tsx';
import { Table } from './table.tsx';
import { UnmatchedNotice } from './unmatched-payments.tsx';

export function SalesPage(): VNode {
  const sales = useList(list<Sale>('/sales', { sort: 'newest' }), [], 2000);
  const status = useStatus(5000);
  return (
    <>
      <Heading title="Sales">
        <Needs permission="manage">
          <a class="button primary" href="#/sales/new">
            New sale
          </a>
        </Needs>
      </Heading>
      <StatusNotices status={status.value} />
      <Needs permission="readMoney">
        <UnmatchedNotice />
      </Needs>
      <Listed from={sales} empty="There are no sales yet.">
        {(rows) => (
          <Table
            label="Sales"
            rows={rows}
            keyOf={({ id }) => id}
            columns={[
              [
                'Item',
                ({ id, itemName, options }) => <a href={`#/sales/${id}`}>{formatSaleName(itemName, options)}</a>,
              ],
              ['State', ({ state }) => <Badge code={state} />],
              ['Starts', ({ startsAt }) => formatTime(startsAt)],
              ['Price', ({ price, currency }) => formatMoney(price, currency), 'number'],
              ['Left', ({ remaining, quantity }) => `${formatCount(remaining)} of ${formatCount(quantity)}`, 'number'],
              ['Unpaid', ({ unpaid }) => formatCount(unpaid), 'number'],
            ]}
          />
        )}
      </Listed>
      {options.demo && may('manage') && <Crowd />}
    </>
  );
}

function Crowd(): VNode {
  return (
    <section class="card stack">
      <h2>Rehearsal</h2>
      <p class="soft">A crowd rushes an unlisted sale of its own while you watch. The next crowd removes that sale.</p>
      <Form
        inline
        label="Send a crowd"
        save={async (values) => {
          const json = { buyers: values.count('buyers'), units: values.count('units') };
          values.check();
          const { saleId } = await api.call<{ saleId: string }>('POST', '/demo/crowds', { json, timeoutMs: 120_000 });
          go(`/sales/${saleId}`);
        }}
      >
        <Field name="buyers" label="Buyers" type="count" required initial={200_000} />
        <Field name="units" label="Units" type="count" required initial={100_000} />
      </Form>
    </section>
  );
}
