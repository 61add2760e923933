import type { VNode } from 'preact';
import { formatCount, plural } from '../shared/format.ts';
import { useList, useLoad } from '../shared/loading.ts';
import { go } from '../shared/page.ts';
import { Badge, Empty, Heading, Listed, Loaded } from '../shared/parts.tsx';
import { admin, type Campaign, campaignLink, campaignPath, list, listAll, type Sale } from './admin.ts';
import { Needs } from './caller.tsx';
import { usualTerms } from './campaign-terms.ts';
import { EarlierAttempt, useCreate } from './create-once.tsx';
import { Field, Form } from './form.tsx';
import { changesFrom, type FormValues } from './form-values.ts';
import { Table } from './table.tsx';
import { readTerms, TermFields } from './term-fields.tsx';

export function CampaignsPage(): VNode {
  const campaigns = useList(list<Campaign>('/campaigns'), [], 5000);
  return (
    <>
      <Heading title="Campaigns">
        <Needs permission="manage">
          <a class="button primary" href="#/campaigns/new">
            New campaign
          </a>
        </Needs>
      </Heading>
      <Listed
        from={campaigns}
        empty="There are no campaigns yet. One holds the sizes of a drop, or the tiers of a concert."
      >
        {(rows) => (
          <Table
            label="Campaigns"
            rows={rows}
            keyOf={({ name }) => name}
            columns={[
              ['Campaign', ({ name, title }) => <a href={campaignLink(name)}>{title ?? name}</a>],
              ['State', ({ state }) => <Badge code={state} />],
              ['Sales', ({ saleCount }) => formatCount(saleCount), 'number'],
              ['Left', ({ remaining, quantity }) => `${formatCount(remaining)} of ${formatCount(quantity)}`, 'number'],
              ['Unpaid', ({ unpaid }) => formatCount(unpaid), 'number'],
            ]}
          />
        )}
      </Listed>
    </>
  );
}

export function NewCampaignPage(): VNode {
  return (
    <>
      <Heading title="New campaign" />
      <CampaignForm />
    </>
  );
}

export function EditCampaignPage({ name }: { name: string }): VNode {
  const loading = useLoad(() => admin<Campaign>('GET', campaignPath(name)), [name]);
  return (
    <Loaded from={loading}>
      {(campaign) => (
        <>
          <Heading title={`Edit ${campaign.title ?? campaign.name}`} />
          <CampaignForm campaign={campaign} />
        </>
      )}
    </Loaded>
  );
}

function CampaignForm({ campaign }: { campaign?: Campaign }): VNode {
  const creation = useCreate<Campaign>('/campaigns');
  async function save(values: FormValues): Promise<void> {
    const terms = {
      title: values.text('title', campaign?.title),
      capacity: values.count('capacity'),
      limitBy: values.text('limitBy', campaign?.limitBy),
      imageUrl: values.text('imageUrl', campaign?.imageUrl),
      description: values.text('description', campaign?.description),
    };
    values.check();
    const saved = await (campaign
      ? admin<Campaign>('PATCH', campaignPath(campaign.name), { json: changesFrom(campaign, terms) })
      : creation.send({ name: values.text('name'), ...terms }));
    if (saved) go(campaignLink(saved.name));
  }
  return (
    <Form label={campaign ? 'Save' : 'Create campaign'} save={save}>
      {!campaign && (
        <Field name="name" label="Name" required hint="It is part of the campaign's address, and cannot change." />
      )}
      <Field name="title" label="Title" initial={campaign?.title} hint="Optional. What buyers see." />
      <Field
        name="capacity"
        label="Capacity"
        type="count"
        initial={campaign?.capacity}
        hint="Optional. The most units over all its sales, such as a hall's seats."
      />
      <Field
        name="limitBy"
        label="Claim that identifies a person"
        initial={campaign?.limitBy}
        hint="Optional, such as phone_number. Accounts with the same value share the limit."
      />
      <Field name="imageUrl" label="Picture's address" initial={campaign?.imageUrl} hint="Optional." />
      <Field
        name="description"
        label="Description"
        type="paragraphs"
        initial={campaign?.description}
        hint="Optional."
      />
      {!campaign && (
        <EarlierAttempt of={creation} noun="campaign">
          {({ name }) => (
            <>
              created{' '}
              <a href={campaignLink(name)} onClick={() => creation.startAnother()}>
                {name}
              </a>
            </>
          )}
        </EarlierAttempt>
      )}
    </Form>
  );
}

export function CampaignTermsPage({ name }: { name: string }): VNode {
  const loading = useLoad(() => listAll<Sale>('/sales', { campaign: name }), [name]);
  return (
    <>
      <Heading title={`Change all sales of ${name}`} />
      <Loaded from={loading}>
        {(sales) => {
          const usual = usualTerms(sales, Date.now());
          if (!usual) return <Empty>This campaign has no sale that has not ended.</Empty>;
          async function save(values: FormValues): Promise<void> {
            const terms = readTerms(values, usual);
            values.check();
            await admin('PATCH', `${campaignPath(name)}/sales`, { json: changesFrom(usual as object, terms) });
            go(campaignLink(name));
          }
          return (
            <>
              <p class="soft">
                These are the terms that most of its sales have. Only those that you change are saved, in{' '}
                {plural(sales.filter(({ state }) => state !== 'ended').length, 'sale')}.
              </p>
              <Form label="Save in all sales" save={save}>
                <TermFields sale={usual} needsStart />
              </Form>
            </>
          );
        }}
      </Loaded>
    </>
  );
}
