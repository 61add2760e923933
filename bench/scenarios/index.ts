import type { Scenario } from '../scenario.ts';
import { besideSql } from './beside-sql.ts';
import { bigTable } from './big-table.ts';
import { campaignRoutes } from './campaign-routes.ts';
import { campaigns, largeCampaigns } from './campaigns.ts';
import { openConsoles } from './console.ts';
import { costlyCallers } from './costly-callers.ts';
import { draw } from './draw.ts';
import { entries } from './entries.ts';
import { expiry } from './expiry.ts';
import { csvExport } from './export.ts';
import { feed } from './feed.ts';
import { afterIdle, afterStart } from './first-second.ts';
import { headline } from './headline.ts';
import { lineRoutes } from './line-routes.ts';
import { loneOrder } from './lone-order.ts';
import { manySales } from './many-sales.ts';
import { oneSale } from './one-sale.ts';
import { overload } from './overload.ts';
import { payments } from './payments.ts';
import { positions } from './positions.ts';
import { realTraffic } from './real-traffic.ts';
import { routes } from './routes.ts';
import { salePage } from './sale-page.ts';
import { soak } from './soak.ts';
import { stripe } from './stripe.ts';
import { brokerEvents, keys } from './team.ts';
import { variants } from './variants.ts';
import { waitingRoom } from './waiting-room.ts';

/** By their name on the command line. */
export const SCENARIOS: Record<string, Scenario> = {
  'one-sale': oneSale,
  'first-second': afterStart,
  'real-traffic': realTraffic,
  'beside-sql': besideSql,
  headline,
  'many-sales': manySales,
  'sale-page': salePage,
  'lone-order': loneOrder,
  'costly-callers': costlyCallers,
  variants,
  campaigns,
  'large-campaigns': largeCampaigns,
  'campaign-routes': campaignRoutes,
  entries,
  draw,
  'line-routes': lineRoutes,
  routes,
  feed,
  console: openConsoles,
  payments,
  stripe,
  keys,
  'broker-events': brokerEvents,
  expiry,
  export: csvExport,
  positions,
  'waiting-room': { ...waitingRoom, importsService: true },
  overload,
  'big-table': bigTable,
  soak,
  'after-idle': afterIdle,
};
