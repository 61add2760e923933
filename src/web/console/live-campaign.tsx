import type { VNode } from 'preact';
import { formatCount, formatOptions } from '../shared/format.ts';
import { useAction, useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { Alert, Badge, Empty, Heading, Loaded } from '../shared/parts.tsx';
import { AccessCodes } from './access-codes.tsx';
import { admin, type Campaign, campaignLink, campaignPath, listAll, type Sale } from './admin.ts';
import { Needs } from './caller.tsx';
import { CampaignReport } from './campaign-report.tsx';
import { findDifferences } from './campaign-terms.ts';
import { CommandButton } from './command-button.tsx';
import { StatusNotices, useStatus } from './status.tsx';
import { Facts, Table } from './table.tsx';
import { unitFigures } from './unit-figures.ts';

const REFRESH_MS = 1000;
const SALES_REFRESH_MS = 2000;

export function LiveCampaignPage({ name }: { name: string }): VNode {
  const path = campaignPath(name);
  const campaign = useLoad(() => admin<Campaign>('GET', path), [name], REFRESH_MS);
  const sales = useLoad(() => listAll<Sale>('/sales', { campaign: name }), [name], SALES_REFRESH_MS);
  const status = useStatus(5000);
  const action = useAction();
  const command = (method: string, to: string, json?: object) => (): Promise<unknown> =>
    admin(method, path + to, { json }).finally(() => {
      campaign.reload();
      sales.reload();
    });
  const query = new URLSearchParams({ campaign: name });
  return (
    <Loaded from={campaign}>
      {(shown) => (
        <>
          <Heading title={shown.title ?? shown.name}>
            <CommandButton
              needs="manage"
              action={action}
              disabled={shown.state === 'ended'}
              act={command('PATCH', '/sales', { paused: true })}
            >
              Pause all
            </CommandButton>
            <CommandButton
              needs="manage"
              action={action}
              disabled={shown.pausedCount === 0}
              act={command('PATCH', '/sales', { paused: false })}
            >
              Resume all
            </CommandButton>
            <CommandButton
              needs="manage"
              action={action}
              disabled={shown.state === 'ended'}
              ask="End all sales of this campaign now? Unpaid orders can still be paid."
              act={command('POST', '/end')}
            >
              End all
            </CommandButton>
            <Needs permission="manage">
              <a class="button" href={campaignLink(name, 'edit')}>
                Edit
              </a>
            </Needs>
            <a class="button" href={`#/orders?${query}`}>
              Orders
            </a>
          </Heading>
          <Alert problem={action.problem} />
          <StatusNotices status={status.value} />
          <p class="row soft">
            <span role="status">
              <Badge code={shown.state} />
            </span>
            {shown.name}
            {shown.limitBy !== null && ` · one limit for each ${shown.limitBy}`}
          </p>
          <Facts
            large
            of={[...unitFigures(shown), ['Capacity', shown.capacity === null ? 'None' : formatCount(shown.capacity)]]}
          />
          <div class="row">
            <h2 class="push">Sales</h2>
            <Needs permission="manage">
              <a class="button" href={campaignLink(name, 'terms')}>
                Change all
              </a>
            </Needs>
            <Needs permission="manage">
              <a class="button primary" href={`#/sales/new?${query}`}>
                Add a sale
              </a>
            </Needs>
          </div>
          <Loaded from={sales}>{(rows) => <SalesTable sales={rows} />}</Loaded>
          <Needs permission="readMoney">
            <CampaignReport path={path} />
          </Needs>
          <Needs permission="manage">
            <AccessCodes path={path} />
          </Needs>
        </>
      )}
    </Loaded>
  );
}

function SalesTable({ sales }: { sales: Sale[] }): VNode {
  if (sales.length === 0) return <Empty>This campaign has no sales yet.</Empty>;
  const differences = findDifferences(sales, Date.now());
  return (
    <Table
      label="Sales"
      rows={sales}
      keyOf={({ id }) => id}
      columns={[
        ['Sale', ({ id, options, itemName }) => <a href={`#/sales/${id}`}>{formatOptions(options, itemName)}</a>],
        ['State', ({ state }) => <Badge code={state} />],
        [
          'Terms',
          ({ id }) =>
            differences.has(id) ? (
              <span class="fault">Differs in {differences.get(id)?.join(', ')}</span>
            ) : (
              'As the others'
            ),
        ],
        ['Price', ({ price, currency }) => formatMoney(price, currency), 'number'],
        ['Sold', ({ claimed }) => formatCount(claimed), 'number'],
        ['Left', ({ remaining }) => formatCount(remaining), 'number'],
      ]}
    />
  );
}

/** On a sale's own page: its campaign, and the terms in which it differs from the others there. */
export function CampaignNotice({ id, campaign }: { id: string; campaign: string }): VNode {
  const { value: sales = [] } = useLoad(() => listAll<Sale>('/sales', { campaign }), [campaign], 10_000);
  const terms = findDifferences(sales, Date.now()).get(id);
  return (
    <p class={terms ? 'notice warn' : 'soft'}>
      Part of the campaign <a href={campaignLink(campaign)}>{campaign}</a>.
      {terms && ` This sale differs from the others in: ${terms.join(', ')}.`}
    </p>
  );
}
