import type { Scenario } from '../scenario.ts';
import { expiry } from './expiry.ts';
import { csvExport } from './export.ts';
import { feed } from './feed.ts';
import { headline } from './headline.ts';
import { oneSale } from './one-sale.ts';
import { overload } from './overload.ts';
import { payments } from './payments.ts';
import { positions } from './positions.ts';
import { waitingRoom } from './waiting-room.ts';

/** By their name on the command line, in the order that they run. */
export const SCENARIOS: Record<string, Scenario> = {
  'one-sale': oneSale,
  headline,
  feed,
  payments,
  expiry,
  export: csvExport,
  positions,
  'waiting-room': waitingRoom,
  overload,
};
