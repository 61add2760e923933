import { Clock } from '../db/clock.ts';
import { Database } from '../db/database.ts';
import type { LockedRowsByKind } from '../db/locked-rows.ts';
import type { Order } from '../src/domain/order.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { Broker } from '../src/infra/broker/broker.ts';
import { Telemetry } from '../src/infra/metrics/telemetry.ts';
import type { Pseudonymise } from '../src/infra/pseudonyms.ts';
import { Holds } from './holds.ts';
import { KnownSales } from './known-sales.ts';

/** What the producers and the consumers work with. */
export interface Pipeline {
  database: Database;
  broker: Broker;
  /** The units that are pre-decremented in Redis. */
  holds: Holds;
  clock: Clock;
  knownSales: KnownSales;
  lockedRows: LockedRowsByKind;
  telemetry: Telemetry;
  /** For the limit over one person's accounts. */
  pseudonymise: Pseudonymise;
  /** Tells the waiting room that these buyers have used their passes. */
  admission: { markUsed(sale: Sale, orders: Order[]): void };
}
