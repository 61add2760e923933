import type { ComponentChildren, VNode } from 'preact';
import { formatOptions } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { go } from '../shared/page.ts';
import { Heading, Loaded } from '../shared/parts.tsx';
import { admin, type Campaign, type Item, isId, listAll, type Sale } from './admin.ts';
import { usualTerms } from './campaign-terms.ts';
import { EarlierAttempt, useCreate } from './create-once.tsx';
import { Field, Form } from './form.tsx';
import { changesFrom, type FormValues, toTypedOptions } from './form-values.ts';
import { readTerms, TermFields } from './term-fields.tsx';

/** What a new sale starts from: the sale that is copied, or its campaign's usual terms. Times that are past are left empty. */
async function readTemplate(query: URLSearchParams): Promise<Partial<Sale> | undefined> {
  const [copy, campaign, now] = [query.get('copy'), query.get('campaign'), Date.now()];
  let template: Partial<Sale> | undefined;
  if (copy && isId(copy)) template = await admin<Sale>('GET', `/sales/${copy}`);
  else if (campaign)
    template = { maxAbandonedOrders: 3, ...usualTerms(await listAll<Sale>('/sales', { campaign }), now), campaign };
  if (!template) return undefined;
  const isPast = (time: string | null | undefined): boolean => !time || Date.parse(time) <= now;
  return {
    ...template,
    ...(isPast(template.startsAt) && { startsAt: undefined, earlyAccess: [] }),
    ...(isPast(template.draw?.closesAt) && { draw: null }),
    ...(isPast(template.endsAt) && { endsAt: null }),
  };
}

export function NewSalePage({ query }: { query: URLSearchParams }): VNode {
  const loading = useLoad(
    () => Promise.all([listAll<Item>('/items'), listAll<Campaign>('/campaigns'), readTemplate(query)]),
    [String(query)],
  );
  return (
    <>
      <Heading title="New sale" />
      <Loaded from={loading}>
        {([items, campaigns, template]) =>
          items.length === 0 ? (
            <p class="empty">
              A sale needs an item. <a href="#/items/new">Create one first</a>
            </p>
          ) : (
            <>
              {query.has('copy') && template?.itemName ? (
                <p class="notice cool">
                  This starts as a copy of {formatOptions(template.options ?? {}, template.itemName)}.
                </p>
              ) : (
                <CampaignChoice campaigns={campaigns} query={query} />
              )}
              <SaleForm key={String(query)} template={template}>
                <Field
                  name="sku"
                  label="Item"
                  initial={query.get('sku') ?? template?.sku}
                  choices={items.map((item) => [item.sku, `${item.name} (${item.sku})`])}
                />
                <Field name="quantity" label="Units on sale" type="count" required initial={template?.quantity} />
              </SaleForm>
            </>
          )
        }
      </Loaded>
    </>
  );
}

/** It stands above the form, since choosing starts the form afresh. */
function CampaignChoice({ campaigns, query }: { campaigns: Campaign[]; query: URLSearchParams }): VNode | null {
  if (campaigns.length === 0) return null;
  function choose(campaign: string): void {
    const wanted = Object.entries({ sku: query.get('sku'), campaign }).filter(([, value]) => value);
    go(`/sales/new?${new URLSearchParams(wanted as string[][])}`);
  }
  return (
    <label class="row">
      Start from the terms of
      <select onChange={({ currentTarget }) => choose(currentTarget.value)}>
        <option value="">No campaign</option>
        {campaigns.map(({ name, title }) => (
          <option key={name} value={name} selected={name === query.get('campaign')}>
            {title ?? name}
          </option>
        ))}
      </select>
    </label>
  );
}

export function EditSalePage({ id }: { id: string }): VNode {
  const loading = useLoad(() => admin<Sale>('GET', `/sales/${id}`), [id]);
  return (
    <Loaded from={loading}>
      {(sale) => (
        <>
          <Heading title={`Edit the sale of ${sale.itemName}`} />
          <SaleForm sale={sale} template={sale} />
        </>
      )}
    </Loaded>
  );
}

/** With a `sale` it changes that one. Otherwise it creates one. */
function SaleForm({
  sale,
  template,
  children,
}: {
  sale?: Sale;
  template: Partial<Sale> | undefined;
  children?: ComponentChildren;
}): VNode {
  const creation = useCreate<Sale>('/sales');
  async function save(values: FormValues): Promise<void> {
    const terms = {
      ...readTerms(values, template),
      campaign: values.text('campaign', template?.campaign),
      options: values.options('options', template?.options),
    };
    const stock = !sale && { sku: values.choice('sku'), quantity: values.count('quantity') };
    values.check();
    const saved = await (sale
      ? admin<Sale>('PATCH', `/sales/${sale.id}`, { json: changesFrom(sale, terms) })
      : creation.send({ ...terms, ...stock }));
    if (saved) go(`/sales/${saved.id}`);
  }
  return (
    <Form label={sale ? 'Save' : 'Create sale'} save={save}>
      {children}
      <Field
        name="campaign"
        label="Campaign"
        initial={template?.campaign}
        hint="Optional. Its sales share the limit, a capacity and access codes."
      />
      <Field
        name="options"
        label="Options"
        type="paragraphs"
        initial={toTypedOptions(template?.options ?? {})}
        hint='Optional. One on each line, such as "Size: 42".'
      />
      <TermFields sale={template} needsStart={Boolean(sale)} />
      {!sale && (
        <EarlierAttempt of={creation} noun="sale">
          {({ id, itemName }) => (
            <>
              created{' '}
              <a href={`#/sales/${id}`} onClick={() => creation.startAnother()}>
                a sale of {itemName}
              </a>
            </>
          )}
        </EarlierAttempt>
      )}
    </Form>
  );
}
