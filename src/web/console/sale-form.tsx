import type { VNode } from 'preact';
import { Problem } from '../../client/index.ts';
import { useLoad } from '../shared/loading.ts';
import { toDecimal } from '../shared/money.ts';
import { go } from '../shared/page.ts';
import { Heading, Loaded } from '../shared/parts.tsx';
import { admin, type Item, itemPath, list, type Sale } from './admin.ts';
import { changesFrom, type Entries, toLocalTime } from './entries.ts';
import { Check, Field, Form } from './form.tsx';

const ZONE = `In ${Intl.DateTimeFormat().resolvedOptions().timeZone} time.`;

const GATES: [string, string][] = [
  ['none', 'None'],
  ['room', 'Waiting room'],
  ['captcha', 'Waiting room and captcha'],
];

async function readItems(): Promise<Item[]> {
  const read = list<Item>('/items', { limit: 1000 });
  const items: Item[] = [];
  for (let page = await read(); ; page = await read(page.next)) {
    items.push(...page.data);
    if (!page.next) return items;
  }
}

export function NewSalePage({ sku }: { sku: string | null }): VNode {
  const items = useLoad(readItems, []);
  return (
    <>
      <Heading title="New sale" />
      <Loaded from={items}>
        {(all) =>
          all.length === 0 ? (
            <p class="empty">
              A sale needs an item. <a href="#/items/new">Create one first</a>
            </p>
          ) : (
            <SaleForm>
              <Field
                name="sku"
                label="Item"
                initial={sku}
                choices={all.map((item) => [item.sku, `${item.name} (${item.sku})`])}
              />
              <Field name="quantity" label="Units on sale" type="number" required />
            </SaleForm>
          )
        }
      </Loaded>
    </>
  );
}

export function EditSalePage({ id }: { id: string }): VNode {
  const both = useLoad(async () => {
    const sale = await admin<Sale>('GET', `/sales/${id}`);
    return { sale, item: await admin<Item>('GET', itemPath(sale.sku)) };
  }, [id]);
  return (
    <Loaded from={both}>
      {({ sale, item }) => (
        <>
          <Heading title={`Edit the sale of ${item.name}`} />
          <SaleForm sale={sale} item={item} />
        </>
      )}
    </Loaded>
  );
}

async function save(entries: Entries, sale: Sale | undefined, item: Item | undefined): Promise<void> {
  const currency = String(entries.text('currency')).toUpperCase();
  if (!Intl.supportedValuesOf('currency').includes(currency) && currency !== sale?.currency) {
    const errors = [{ field: 'currency', message: 'Write a code such as USD, EUR or JPY.' }];
    throw new Problem({ code: 'invalid_request', errors });
  }
  const gate = entries.text('gate');
  const listPrice = entries.money('listPrice', currency);
  const terms = {
    currency,
    price: entries.money('price', currency),
    startsAt: entries.time('startsAt', sale?.startsAt) ?? undefined,
    endsAt: entries.time('endsAt', sale?.endsAt),
    limitPerBuyer: entries.number('limitPerBuyer'),
    payWithinSeconds: entries.number('payWithinSeconds'),
    campaign: entries.text('campaign'),
    requireClaims: entries.json('requireClaims'),
    listed: entries.flag('listed'),
    gate:
      gate === 'none'
        ? null
        : {
            captcha: gate === 'captcha',
            passesPerUnit: entries.number('gate.passesPerUnit'),
            passSeconds: entries.number('gate.passSeconds'),
          },
  };
  entries.check();

  const sku = sale?.sku ?? String(entries.choice('sku'));
  const saved = await (sale
    ? admin<Sale>('PATCH', `/sales/${sale.id}`, { json: changesFrom(sale, terms) })
    : admin<Sale>('POST', '/sales', { json: { ...terms, sku, quantity: entries.number('quantity') } }));
  // Last, so that a refused sale leaves the item, and its other sales, as they were.
  if (listPrice !== (item?.listPrice ?? null)) await saveListPrice(sku, listPrice);
  go(`/sales/${saved.id}`);
}

async function saveListPrice(sku: string, listPrice: number | null): Promise<void> {
  try {
    await admin('PATCH', itemPath(sku), { json: { listPrice } });
  } catch (error) {
    const { code, message } = error as Problem;
    const detail = `The sale is saved, but not its list price. Find it under Sales, and edit it. ${message}`;
    throw new Problem({ code, detail });
  }
}

function SaleForm({ sale, item, children }: { sale?: Sale; item?: Item; children?: VNode[] }): VNode {
  const price = (amount: number | null | undefined): string =>
    sale && typeof amount === 'number' ? toDecimal(amount, sale.currency) : '';
  const gate = sale?.gate;
  return (
    <Form label={sale ? 'Save' : 'Create sale'} save={(entries) => save(entries, sale, item)}>
      {children}
      <h2 class="wide">Price</h2>
      <Field name="currency" label="Currency" required initial={sale?.currency ?? 'USD'} />
      <Field name="price" label="Sale price" type="price" required initial={price(sale?.price)} hint="Such as 19.99." />
      <Field
        name="listPrice"
        label="List price"
        type="price"
        initial={price(item?.listPrice)}
        hint={`The item's usual price, in all its sales.${sale ? '' : ' Empty leaves it as it is.'}`}
      />
      <h2 class="wide">Time</h2>
      <Field
        name="startsAt"
        label="Starts"
        type="time"
        required={Boolean(sale)}
        initial={toLocalTime(sale?.startsAt)}
        hint={sale ? ZONE : `${ZONE} Empty means now.`}
      />
      <Field name="endsAt" label="Ends" type="time" initial={toLocalTime(sale?.endsAt)} hint="Empty means never." />
      <Field
        name="payWithinSeconds"
        label="Seconds to pay"
        type="number"
        required
        initial={sale?.payWithinSeconds ?? 900}
        hint="An unpaid order then expires."
      />
      <h2 class="wide">Buyers</h2>
      <Field
        name="limitPerBuyer"
        label="Units for each buyer"
        type="number"
        required
        initial={sale?.limitPerBuyer ?? 1}
      />
      <Field
        name="campaign"
        label="Campaign"
        initial={sale?.campaign}
        hint="Optional. Sales of one campaign, such as sizes, share the limit."
      />
      <Field
        name="requireClaims"
        label="Required claims"
        initial={sale?.requireClaims && JSON.stringify(sale.requireClaims)}
        hint='Optional, for a presale: {"tier": "gold"}.'
      />
      <Field name="gate" label="Gate" choices={GATES} initial={gate ? (gate.captcha ? 'captcha' : 'room') : 'none'} />
      <Field
        name="gate.passesPerUnit"
        label="Passes for each unit"
        type="number"
        required
        initial={gate?.passesPerUnit ?? 10}
        hint="With a gate only."
      />
      <Field
        name="gate.passSeconds"
        label="Seconds that a pass lasts"
        type="number"
        required
        initial={gate?.passSeconds ?? 600}
        hint="With a gate only."
      />
      <Check name="listed" label="Show it in the list of sales" initial={sale?.listed ?? true} />
    </Form>
  );
}
