import { type Campaign, capacityLeftOf } from './campaign.ts';
import { isLive, ORDER_STATUSES, type OrderStatus } from './order.ts';
import type { RefundStatus } from './refund.ts';
import { type Sale, unsoldOf } from './sale.ts';

interface MoneySum {
  saleId: string;
  currency: string;
  total: number;
}

/** `total` is the money that is kept for them. */
export interface OrderSums extends MoneySum {
  status: OrderStatus;
  units: number;
  /** Those that have left these orders. */
  refundedUnits: number;
  firstAt: Date;
  lastAt: Date;
}

export interface RefundSums extends MoneySum {
  status: RefundStatus;
}

export interface SaleHistory {
  saleId: string;
  soldOutAt: Date | null;
}

export interface ReportSources {
  campaign: Campaign;
  sales: Sale[];
  orders: OrderSums[];
  refunds: RefundSums[];
  sellOuts: SaleHistory[];
}

type ByCurrency = Record<string, number>;

export interface ReportFigures {
  quantity: number;
  units: Record<OrderStatus, number>;
  revenue: ByCurrency;
  refunds: ByCurrency;
  refundsDue: ByCurrency;
  openedAt: Date | null;
  lastOrderAt: Date | null;
  soldOutAt: Date | null;
  secondsToSellOut: number | null;
}

export interface CampaignReport {
  sales: (ReportFigures & Pick<Sale, 'sku' | 'itemName' | 'options'> & { saleId: string })[];
  total: ReportFigures;
}

function byCurrency(sums: MoneySum[]): ByCurrency {
  const totals: ByCurrency = {};
  for (const { currency, total } of sums) totals[currency] = (totals[currency] ?? 0) + total;
  return totals;
}

function earliest(times: (Date | null | undefined)[]): Date | null {
  return times.reduce<Date | null>((first, time) => (time && (!first || time < first) ? time : first), null);
}

function latest(times: (Date | null)[]): Date | null {
  return times.reduce((last, time) => (time && (!last || time > last) ? time : last), null);
}

/** When the first buyer could have ordered, early access included. */
function openingOf({ startsAt, earlyAccess, createdAt }: Sale): Date | null {
  return latest([createdAt, earliest([startsAt, ...earlyAccess.map((early) => early.startsAt)])]);
}

/** `isSoldOut` stands in where no order took the last unit, as when the rest was taken away. The last order then counts. */
function figuresOf(
  sales: Sale[],
  orders: OrderSums[],
  refunds: RefundSums[],
  sellOut: { at: Date | null; isSoldOut: boolean },
): Omit<ReportFigures, 'quantity'> {
  const units = Object.fromEntries(ORDER_STATUSES.map((status) => [status, 0])) as Record<OrderStatus, number>;
  for (const sum of orders) {
    units[sum.status] += sum.units - sum.refundedUnits;
    units.refunded += sum.refundedUnits;
  }
  // A start may have been moved after orders were taken.
  const openedAt = earliest([...sales.map(openingOf), ...orders.map(({ firstAt }) => firstAt)]);
  const lastOrderAt = latest(orders.map(({ lastAt }) => lastAt));
  const soldOutAt = sellOut.at ?? (sellOut.isSoldOut ? lastOrderAt : null);
  return {
    units,
    revenue: byCurrency(orders.filter(({ status, total }) => total > 0 || (isLive(status) && status !== 'unpaid'))),
    refunds: byCurrency(refunds),
    refundsDue: byCurrency(refunds.filter(({ status }) => status !== 'refunded')),
    openedAt,
    lastOrderAt,
    soldOutAt,
    secondsToSellOut: soldOutAt && openedAt && Math.max(0, soldOutAt.getTime() - openedAt.getTime()) / 1000,
  };
}

export function reportOn({ campaign, sales, orders, refunds, sellOuts }: ReportSources): CampaignReport {
  const soldOutAt = new Map(sellOuts.map((each) => [each.saleId, each.soldOutAt]));
  const rows = sales.map((sale) => {
    const { id, sku, itemName, options, quantity } = sale;
    const isOwn = ({ saleId }: MoneySum): boolean => saleId === id;
    const byCapacity = campaign.soldOutAt && campaign.soldOutAt >= sale.createdAt ? campaign.soldOutAt : null;
    const sellOut = { at: earliest([soldOutAt.get(id), byCapacity]), isSoldOut: unsoldOf(sale) === 0 };
    return {
      saleId: id,
      sku,
      itemName,
      options,
      quantity,
      ...figuresOf([sale], orders.filter(isOwn), refunds.filter(isOwn), sellOut),
    };
  });
  const ofLastSale = rows.every((row) => row.soldOutAt) ? latest(rows.map((row) => row.soldOutAt)) : null;
  const sellOut = { at: campaign.soldOutAt ?? ofLastSale, isSoldOut: capacityLeftOf(campaign) === 0 };
  const offered = sales.reduce((sum, { quantity }) => sum + quantity, 0);
  const quantity = Math.min(offered, campaign.capacity ?? offered);
  return { sales: rows, total: { quantity, ...figuresOf(sales, orders, refunds, sellOut) } };
}
