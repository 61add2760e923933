import type { Knex } from 'knex';
import * as orderPipeline from './001-order-pipeline.ts';
import * as afterTheOrder from './002-after-the-order.ts';
import * as retention from './003-retention.ts';
import * as saleTerms from './004-sale-terms.ts';
import * as orderHistory from './005-order-history.ts';
import * as unmatchedPayments from './006-unmatched-payments.ts';
import * as outages from './007-outages.ts';
import * as campaignsAndCarts from './008-campaigns-and-carts.ts';
import * as drawsAndWaitingLists from './009-draws-and-waiting-lists.ts';
import * as refundsAndCheckouts from './010-refunds-and-checkouts.ts';
import * as staffAndErasure from './011-staff-and-erasure.ts';
import * as numbers from './012-numbers.ts';

/** Named here, not by file, so that the source and the build record the same names. */
const MIGRATIONS: Record<string, Pick<Knex.Migration, 'up'>> = {
  '001-order-pipeline': orderPipeline,
  '002-after-the-order': afterTheOrder,
  '003-retention': retention,
  '004-sale-terms': saleTerms,
  '005-order-history': orderHistory,
  '006-unmatched-payments': unmatchedPayments,
  '007-outages': outages,
  '008-campaigns-and-carts': campaignsAndCarts,
  '009-draws-and-waiting-lists': drawsAndWaitingLists,
  '010-refunds-and-checkouts': refundsAndCheckouts,
  '011-staff-and-erasure': staffAndErasure,
  '012-numbers': numbers,
};

export const MIGRATION_NAMES = Object.keys(MIGRATIONS);

export const migrationSource: Knex.MigrationSource<[string, Pick<Knex.Migration, 'up'>]> = {
  getMigrations: async () => Object.entries(MIGRATIONS),
  getMigrationName: ([name]) => name,
  getMigration: async ([name, { up }]) => ({
    up,
    down: () => Promise.reject(new Error(`${name} cannot be undone without losing orders. Restore a backup instead.`)),
  }),
};
