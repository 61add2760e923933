import '../shared/base.css';
import './storefront.css';
import { render, type VNode } from 'preact';
import { followPlace, place } from '../shared/page.ts';
import { NotFound, Shell } from '../shared/parts.tsx';
import { CampaignPage } from './campaign-page.tsx';
import { startClock } from './clock.ts';
import { EntriesPage } from './entries-page.tsx';
import { OrdersPage } from './orders-page.tsx';
import { leaveAll, resumeOwnPurchases } from './purchases.ts';
import { SalePage } from './sale-page.tsx';
import { SalesPage } from './sales-page.tsx';
import { buyerId, signIn, signOut } from './session.ts';

/** A link that was cut short may end in half an escape. */
function decodePart(part: string): string | undefined {
  try {
    return decodeURIComponent(part);
  } catch {
    return undefined;
  }
}

function CurrentPage(): VNode {
  const [section = 'sales', id] = place.value.parts;
  if (section === 'sales') return id ? <SalePage key={id} id={id.toLowerCase()} /> : <SalesPage />;
  const name = section === 'campaigns' && id && decodePart(id);
  if (name) return <CampaignPage key={name} name={name} />;
  if (section === 'entries') return <EntriesPage />;
  return section === 'orders' ? <OrdersPage /> : <NotFound />;
}

function Storefront(): VNode {
  const account = buyerId.value && (
    <>
      <span>{buyerId.value}</span>
      <button
        type="button"
        class="link"
        onClick={() => {
          leaveAll();
          signOut();
        }}
      >
        Sign out
      </button>
    </>
  );
  return (
    <Shell
      brand="Flash sale"
      links={[
        ['sales', 'Sales'],
        ['orders', 'My orders'],
        ['entries', 'My entries'],
      ]}
      account={account}
    >
      <CurrentPage />
    </Shell>
  );
}

followPlace(signIn);
buyerId.subscribe(resumeOwnPurchases);
startClock();
render(<Storefront />, document.getElementById('app') as HTMLElement);
