import type { VNode } from 'preact';
import { formatCount } from '../shared/format.ts';
import { useList, useLoad } from '../shared/loading.ts';
import { go } from '../shared/page.ts';
import { Heading, Listed, Loaded } from '../shared/parts.tsx';
import { admin, type Item, itemPath, list } from './admin.ts';
import { Needs } from './caller.tsx';
import { EarlierAttempt, useCreate } from './create-once.tsx';
import { Field, Form } from './form.tsx';
import { changesFrom } from './form-values.ts';
import { Restock } from './restock.tsx';
import { Facts, Table } from './table.tsx';

function itemLink(sku: string): string {
  return `#/items/edit?${new URLSearchParams({ sku })}`;
}

export function ItemsPage(): VNode {
  const items = useList(list<Item>('/items'), [], 5000);
  return (
    <>
      <Heading title="Items">
        <Needs permission="manage">
          <a class="button primary" href="#/items/new">
            New item
          </a>
        </Needs>
      </Heading>
      <Listed from={items} empty="There are no items yet. Create one, then put it on sale.">
        {(rows) => (
          <Table
            label="Items"
            rows={rows}
            keyOf={({ sku }) => sku}
            columns={[
              ['Name', ({ sku, name }) => <a href={itemLink(sku)}>{name}</a>],
              ['SKU', ({ sku }) => sku],
              ['Supplied', ({ supplied }) => formatCount(supplied), 'number'],
              ['In stock', ({ stock }) => formatCount(stock), 'number'],
              ['Sold', ({ sold }) => formatCount(sold), 'number'],
            ]}
          />
        )}
      </Listed>
    </>
  );
}

export function NewItemPage(): VNode {
  return (
    <>
      <Heading title="New item" />
      <ItemForm />
    </>
  );
}

export function ItemPage({ sku }: { sku: string }): VNode {
  const item = useLoad(() => admin<Item>('GET', itemPath(sku)), [sku]);
  return (
    <Loaded from={item}>
      {(shown) => (
        <>
          <Heading title={shown.name}>
            <Needs permission="manage">
              <a class="button primary" href={`#/sales/new?${new URLSearchParams({ sku })}`}>
                Put on sale
              </a>
            </Needs>
          </Heading>
          <Facts
            large
            of={[
              ['Supplied', formatCount(shown.supplied)],
              ['In stock', formatCount(shown.stock)],
              ['Sold', formatCount(shown.sold)],
            ]}
          />
          <Needs permission="manage">
            <ItemForm item={shown} />
          </Needs>
          <Needs permission="restockItems">
            <section class="card stack">
              <h2>Supply</h2>
              <Restock path={itemPath(sku)} onDone={() => item.reload()} />
            </section>
          </Needs>
        </>
      )}
    </Loaded>
  );
}

/** The list price is in the sale's form, as only a sale has a currency. */
function ItemForm({ item }: { item?: Item }): VNode {
  const creation = useCreate<Item>('/items');
  return (
    <Form
      label={item ? 'Save' : 'Create item'}
      save={async (values) => {
        const details = {
          name: values.text('name', item?.name),
          imageUrl: values.text('imageUrl', item?.imageUrl),
          description: values.text('description', item?.description),
        };
        if (item) {
          await admin('PATCH', itemPath(item.sku), { json: changesFrom(item, details) });
          return go('/items');
        }
        const json = { ...details, sku: values.text('sku'), stock: values.count('stock') };
        values.check();
        const created = await creation.send(json);
        if (created) go(itemLink(created.sku));
      }}
    >
      <Field name="name" label="Name" required initial={item?.name} />
      {!item && <Field name="sku" label="SKU" required hint="Your own code for it. It cannot change." />}
      {!item && <Field name="stock" label="Stock" type="count" required />}
      <Field name="imageUrl" label="Picture's address" initial={item?.imageUrl} hint="Optional." />
      <Field name="description" label="Description" type="paragraphs" initial={item?.description} hint="Optional." />
      {!item && (
        <EarlierAttempt of={creation} noun="item">
          {({ sku, name }) => (
            <>
              created{' '}
              <a href={itemLink(sku)} onClick={() => creation.startAnother()}>
                {name}
              </a>
            </>
          )}
        </EarlierAttempt>
      )}
    </Form>
  );
}
