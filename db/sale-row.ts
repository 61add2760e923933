// How a sale is read from its row.

import type { EntryFigures, Sale } from '../src/domain/sale.ts';
import { NO_ENTRIES, NOT_RESERVED } from '../src/domain/sale.ts';
import { fromJsonColumn } from './json-column.ts';

/** One column, so that reading a sale with no campaign costs next to nothing more. */
const SHARED = `(SELECT JSON_OBJECT('capacity', capacity, 'limitBy', limit_by, 'claimed', campaigns.claimed,
  'unpaid', campaigns.unpaid, 'version', campaigns.version, 'hasLine', capacity IS NOT NULL AND
    EXISTS (SELECT 1 FROM sales other WHERE other.has_line = 1 AND other.campaign = campaigns.name))
  FROM campaigns WHERE name = sales.campaign)`;

/** One column too, which is NULL for a sale that has never taken entries. */
const ENTRIES = `IF(COALESCE(waitlist_pay_seconds, draw_pay_seconds) IS NULL AND draw_closes_at IS NULL AND draw_entries + later_entries = 0,
  NULL, JSON_OBJECT('waitlistSeconds', waitlist_pay_seconds, 'drawSeconds', draw_pay_seconds, 'drawStatus', draw_status,
    'closesAt', TIMESTAMPDIFF(MICROSECOND, '1970-01-01', draw_closes_at) DIV 1000, 'waiting', waiting_entries,
    'inDraw', draw_entries, 'later', later_entries))`;

interface StoredEntries extends EntryFigures {
  waitlistSeconds: number | null;
  drawSeconds: number | null;
  closesAt: number;
}

export const SALE_COLUMNS = `id, sku, (SELECT name FROM items WHERE items.sku = sales.sku) AS itemName, price, currency, quantity,
  claimed, unpaid, version, starts_at AS startsAt, ends_at AS endsAt, limit_per_buyer AS limitPerBuyer,
  pay_within_seconds AS payWithinSeconds, paused, listed, rehearsal, campaign, required_claims AS requireClaims, gate,
  list_price AS listPrice, max_abandoned_orders AS maxAbandonedOrders, created_at AS createdAt, options,
  early_access AS earlyAccess, require_code AS requireCode, shipping_rate AS shippingRate, shipping_countries AS shippingCountries,
  ${SHARED} AS shared, ${ENTRIES} AS entries`;

/** A row may hold a bare list, which requires all of its values. */
function toRequirements(stored: Record<string, unknown>): Sale['requireClaims'] {
  const entries = Object.entries(stored).map(([name, value]) => [
    name,
    Array.isArray(value) ? { allOf: value } : value,
  ]);
  return Object.fromEntries(entries);
}

export function toSale(row: Sale): Sale {
  row.paused = Boolean(row.paused);
  row.listed = Boolean(row.listed);
  row.rehearsal = Boolean(row.rehearsal);
  row.requireClaims = row.requireClaims && toRequirements(fromJsonColumn(row.requireClaims));
  row.requireCode = Boolean(row.requireCode);
  row.shippingCountries = fromJsonColumn(row.shippingCountries);
  row.gate = fromJsonColumn(row.gate);
  row.options = fromJsonColumn(row.options) ?? {};
  row.earlyAccess = (fromJsonColumn(row.earlyAccess) ?? []).map((early) => ({
    ...early,
    startsAt: new Date(early.startsAt),
  }));
  row.shared = fromJsonColumn(row.shared);
  const stored = fromJsonColumn(row.entries) as StoredEntries | null;
  row.waitlist = stored?.waitlistSeconds ? { payWithinSeconds: stored.waitlistSeconds } : null;
  row.draw = stored?.drawSeconds ? { closesAt: new Date(stored.closesAt), payWithinSeconds: stored.drawSeconds } : null;
  row.entries = stored
    ? { waiting: stored.waiting, inDraw: stored.inDraw, later: stored.later, drawStatus: stored.drawStatus }
    : NO_ENTRIES;
  row.reserved = NOT_RESERVED;
  return row;
}

export const CAMPAIGNS_OF_SALES = 'SELECT DISTINCT campaign FROM sales WHERE id IN (?) AND campaign IS NOT NULL';
