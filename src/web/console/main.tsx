import '../shared/base.css';
import './console.css';
import { render, type VNode } from 'preact';
import type { Permission } from '../../domain/roles.ts';
import { useLoad } from '../shared/loading.ts';
import { followPlace, options, place } from '../shared/page.ts';
import { Empty, Heading, Loaded, NotFound, Shell } from '../shared/parts.tsx';
import { ActionsPage } from './actions.tsx';
import { isId, signIn, signOut, token, tokenRefused } from './admin.ts';
import { caller, may, readCaller } from './caller.tsx';
import { CampaignsPage, CampaignTermsPage, EditCampaignPage, NewCampaignPage } from './campaigns.tsx';
import { EntriesPage } from './entries.tsx';
import { Field, Form } from './form.tsx';
import { ItemPage, ItemsPage, NewItemPage } from './items.tsx';
import { KeysPage } from './keys.tsx';
import { LiveCampaignPage } from './live-campaign.tsx';
import { LiveSalePage } from './live-sale.tsx';
import { OrderPage } from './order.tsx';
import { OrdersPage } from './orders.tsx';
import { PaymentsPage } from './payments.tsx';
import { StatusPage } from './pipeline.tsx';
import { EditSalePage, NewSalePage } from './sale-form.tsx';
import { SalesPage } from './sales.tsx';
import { WebhooksPage } from './webhooks.tsx';

const LINKS: [string, string, Permission][] = [
  ['sales', 'Sales', 'read'],
  ['campaigns', 'Campaigns', 'read'],
  ['items', 'Items', 'read'],
  ['orders', 'Orders', 'read'],
  ['entries', 'Entries', 'read'],
  ['payments', 'Payments', 'readMoney'],
  ['webhooks', 'Webhooks', 'read'],
  ['actions', 'Action log', 'readActions'],
  ['keys', 'Keys', 'manageKeys'],
];

/** The pages that are nothing but a form. */
const FORMS = /^(sales\/(new|:id\/edit)|campaigns\/(new|edit|terms)|items\/new)$/;

function NotAllowed(): VNode {
  return (
    <>
      <Heading title="Not allowed" />
      <Empty>Your key's role does not allow this page.</Empty>
    </>
  );
}

function CurrentPage(): VNode {
  const { parts, query } = place.value;
  const [section = 'sales', part, action] = parts;
  const id = part && isId(part) ? part : '';
  const name = query.get('name');
  const path = [section, id ? ':id' : part, action].filter(Boolean).join('/');
  if (!may('read')) return <StatusPage />;
  if (!may(FORMS.test(path) ? 'manage' : (LINKS.find(([link]) => link === section)?.[2] ?? 'read')))
    return <NotAllowed />;
  switch (path) {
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
    case 'actions':
      return <ActionsPage key={String(query)} query={query} />;
    case 'keys':
      return <KeysPage />;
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
          That is not this service's ADMIN_TOKEN, nor a key that is still valid.
        </p>
      )}
      <Form label="Sign in" save={async (values) => signIn(String(values.text('token')).replace(/^ADMIN_TOKEN=/, ''))}>
        <Field
          name="token"
          label="Operator's token"
          type="password"
          required
          hint={options.demo ? 'ADMIN_TOKEN, in .doorbuster/env.' : 'Your key, or the setting ADMIN_TOKEN.'}
        />
      </Form>
    </div>
  );
}

function Console(): VNode {
  const signingIn = useLoad(readCaller, [token.value]);
  const staff = caller();
  const account = token.value && (
    <>
      {staff && <span>{staff.name}</span>}
      <button type="button" class="link" onClick={signOut}>
        Sign out
      </button>
    </>
  );
  const links = LINKS.filter(([, , permission]) => may(permission)).map(([name, text]): [string, string] => [
    name,
    text,
  ]);
  return (
    <Shell brand="Doorbuster" links={links} account={account}>
      {!token.value ? <SignInPage /> : staff ? <CurrentPage /> : <Loaded from={signingIn}>{() => null}</Loaded>}
    </Shell>
  );
}

followPlace(signIn);
render(<Console />, document.getElementById('app') as HTMLElement);
