// Not a .test.ts, since it needs MySQL 8.4's mysqld first on the PATH. .ci/run sees to that.
import { expect } from 'chai';
import { useDeployment } from '../support/deployment.ts';
import './mysql.test.ts';
import '../db/many-outages.test.ts';
import '../db/packed-rows.test.ts';
import '../failures/outage-grace.test.ts';
import '../features/maintenance/retention.slow.test.ts';
import '../features/payments/unmatched-payments.test.ts';
import '../features/payments/refunds.test.ts';
import '../features/stripe/checkout.test.ts';
import '../features/stripe/refunds.slow.test.ts';
import '../features/staff/actions.test.ts';
import '../features/staff/erasure.test.ts';
import '../features/ordering/abandoned-orders.test.ts';
import '../features/campaigns/campaigns.test.ts';
import '../features/campaigns/access.test.ts';
import '../features/campaigns/report.test.ts';
import '../features/ordering/carts.test.ts';
import '../features/fulfilment/cart-transitions.test.ts';
import '../features/maintenance/campaign-audit.test.ts';
import '../features/entries/waiting-list.test.ts';
import '../features/entries/draw.slow.test.ts';
import '../features/entries/audit.slow.test.ts';
import '../upgrade/upgrade.test.ts';

describe('The server of this run', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 0, migrated: false });

  it('is MySQL 8.4', async () => {
    const [{ version }] = await shop.sql('SELECT VERSION() AS version');
    expect(version).to.match(/^8\.4\./);
  });
});
