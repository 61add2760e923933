import '../shared/base.css';
import './console.css';
import { render, type VNode } from 'preact';
import { followPlace, options, place } from '../shared/page.ts';
import { Heading, NotFound, Shell } from '../shared/parts.tsx';
import { isId, signIn, signOut, token, tokenRefused } from './admin.ts';
import { CampaignsPage, CampaignTermsPage, EditCampaignPage, NewCampaignPage } from './campaigns.tsx';
import { EntriesPage } from './entries.tsx';
import { Field, Form } from './form.tsx';
import { ItemPage, ItemsPage, NewItemPage } from './items.tsx';
import { LiveCampaignPage } from './live-campaign.tsx';
import { LiveSalePage } from './live-sale.tsx';
import { OrderPage } from './order.tsx';
import { OrdersPage } from './orders.tsx';
import { PaymentsPage } from './payments.tsx';
import { EditSalePage, NewSalePage } from './sale-form.tsx';
import { SalesPage } from './sales.tsx';
import { WebhooksPage } from './webhooks.tsx';

const LINKS: [string, string][] = [
  ['sales', 'Sales'],
  ['campaigns', 'Campaigns'],
  ['items', 'Items'],
  ['orders', 'Orders'],
  ['entries', 'Entries'],
  ['payments', 'Payments'],
  ['webhooks', 'Webhooks'],
];

function CurrentPage(): VNode {
  const { parts, query } = place.value;
  const [section = 'sales', part, action] = parts;
  const id = part && isId(part) ? part : '';
  const name = query.get('name');
  switch ([section, id ? ':id' : part, action].filter(Boolean).join('/')) {
    case 'sales':
      return <SalesPage />;
    case 'sales/new':
      return <NewSalePage query={query} />;
    case 'sales/:id':
      return <LiveSalePage key={id} id={id} />;
    case 'sales/:id/edit':
      return <EditSalePage key={id} id={id} />;
    case 'campaigns':
      return <CampaignsPage />;
    case 'campaigns/new':
      return <NewCampaignPage />;
    case 'campaigns/view':
      return name ? <LiveCampaignPage key={name} name={name} /> : <NotFound />;
    case 'campaigns/edit':
      return name ? <EditCampaignPage key={name} name={name} /> : <NotFound />;
    case 'campaigns/terms':
      return name ? <CampaignTermsPage key={name} name={name} /> : <NotFound />;
    case 'items':
      return <ItemsPage />;
    case 'items/new':
      return <NewItemPage />;
    case 'items/edit':
      return query.get('sku') ? <ItemPage key={query.get('sku')} sku={String(query.get('sku'))} /> : <NotFound />;
    case 'orders':
      return <OrdersPage query={query} />;
    case 'orders/:id':
      return <OrderPage key={id} id={id} />;
    case 'entries':
      return <EntriesPage query={query} />;
    case 'payments':
      return <PaymentsPage saleId={query.get('saleId') ?? undefined} />;
    case 'webhooks':
      return <WebhooksPage />;
    default:
      return <NotFound />;
  }
}

function SignInPage(): VNode {
  return (
    <div class="stack sign-in">
      <Heading title="Sign in" />
      {tokenRefused.value && (
        <p class="notice bad" role="alert">
          That is not this service's ADMIN_TOKEN.
        </p>
      )}
      <Form label="Sign in" save={async (values) => signIn(String(values.text('token')).replace(/^ADMIN_TOKEN=/, ''))}>
        <Field
          name="token"
          label="Operator's token"
          type="password"
          required
          hint={options.demo ? 'ADMIN_TOKEN, in .doorbuster/env.' : 'The setting ADMIN_TOKEN.'}
        />
      </Form>
    </div>
  );
}

function Console(): VNode {
  const account = token.value && (
    <button type="button" class="link" onClick={signOut}>
      Sign out
    </button>
  );
  return (
    <Shell brand="Doorbuster" links={token.value ? LINKS : []} account={account}>
      {token.value ? <CurrentPage /> : <SignInPage />}
    </Shell>
  );
}

followPlace(signIn);
render(<Console />, document.getElementById('app') as HTMLElement);
