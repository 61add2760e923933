import { capacityLeftOf, type SharedTerms } from './campaign.ts';
import type { ClaimRequirement } from './claims.ts';
import type { DrawStatus } from './draw.ts';
import { Refusal } from './refusal.ts';

export interface Gate {
  captcha: boolean;
  passesPerUnit: number;
  passSeconds: number;
}

/** Opens a sale sooner, to buyers who meet all of its requirements. */
export interface EarlyAccess {
  startsAt: Date;
  requireClaims: Record<string, ClaimRequirement> | null;
  requireCode: boolean;
}

export interface Waitlist {
  payWithinSeconds: number;
}

/** It takes entries until `closesAt`, and is a waiting list from then on. */
export interface Draw extends Waitlist {
  closesAt: Date;
}

export interface EntryFigures {
  waiting: number;
  /** Those that take part in the draw. */
  inDraw: number;
  /** Those that were ever made outside a draw. */
  later: number;
  drawStatus: DrawStatus;
}

/** The free units that direct orders and late payments must leave to entries. */
export interface Reservation {
  inSale: number;
  /** Of the capacity. */
  inCampaign: number;
  /** All of the sale's free units are kept for its draw. */
  isKept: boolean;
  /** A waiting entry fits, so nobody else gets a unit until the worker has served it. */
  isEntryDue: boolean;
}

export const NO_ENTRIES: EntryFigures = { waiting: 0, inDraw: 0, later: 0, drawStatus: 'open' };
export const NOT_RESERVED: Reservation = { inSale: 0, inCampaign: 0, isKept: false, isEntryDue: false };

export interface SaleTerms {
  price: number;
  listPrice: number | null;
  currency: string;
  startsAt: Date;
  endsAt: Date | null;
  limitPerBuyer: number;
  maxAbandonedOrders: number | null;
  payWithinSeconds: number;
  paused: boolean;
  listed: boolean;
  campaign: string | null;
  requireClaims: Record<string, ClaimRequirement> | null;
  requireCode: boolean;
  earlyAccess: EarlyAccess[];
  gate: Gate | null;
  /** Charged once for an order or a cart, by our own checkout. */
  shippingRate: number;
  /** Where that checkout asks for an address, the countries that it may be in. */
  shippingCountries: string[] | null;
  waitlist: Waitlist | null;
  draw: Draw | null;
  /** What sets it apart in its campaign, such as `{Size: '42'}`. */
  options: Record<string, string>;
}

export interface Sale extends SaleTerms {
  id: string;
  sku: string;
  itemName: string;
  /** Its orders never reach the feed. */
  rehearsal: boolean;
  quantity: number;
  /** Units in live orders. */
  claimed: number;
  unpaid: number;
  /** Raised by every change of the row. */
  version: number;
  createdAt: Date;
  /** Of its campaign, as read with it. */
  shared: SharedTerms | null;
  entries: EntryFigures;
  reserved: Reservation;
}

export const NO_SUCH_SALE = Refusal.missing('sale');

export const SALE_STATES = ['upcoming', 'open', 'sold_out', 'paused', 'ended'] as const;
export type SaleState = (typeof SALE_STATES)[number];

/** The lower of the sale's own free units and its campaign's. */
export function unsoldOf(sale: Sale): number {
  return Math.min(sale.quantity - sale.claimed, capacityLeftOf(sale.shared));
}

/** The unsold units, less those that are reserved for entries. A sale whose draw is to come shows what it will give out. */
export function remainingOf(sale: Sale): number {
  const { inSale, inCampaign, isKept } = sale.reserved;
  if (isKept) return unsoldOf(sale);
  return Math.max(0, Math.min(sale.quantity - sale.claimed - inSale, capacityLeftOf(sale.shared) - inCampaign));
}

/**
 * How many more units the sale would have if no unpaid order were paid. With a capacity, its campaign's orders count.
 * Each waiting entry would get at least one of them first.
 */
export function returnableOf(sale: Sale): number {
  const { quantity, claimed, unpaid, shared } = sale;
  const ifAllReturned = Math.min(quantity - claimed + unpaid, capacityLeftOf(shared) + (shared?.unpaid ?? 0));
  return Math.max(0, ifAllReturned - unsoldOf(sale) - sale.entries.waiting);
}

export function hasEnded({ endsAt }: Pick<Sale, 'endsAt'>, now: number): boolean {
  return endsAt !== null && now >= endsAt.getTime();
}

/** `startsAt` is the public's start, unless a buyer's own is given. */
export function stateOf(sale: Sale, now: number, startsAt: Date = sale.startsAt): SaleState {
  if (hasEnded(sale, now)) return 'ended';
  if (sale.paused) return 'paused';
  if (now < startsAt.getTime()) return 'upcoming';
  return remainingOf(sale) > 0 ? 'open' : 'sold_out';
}

/** For replies. What an ended sale left unsold has gone back to its item, and may be in another sale by now. */
export function availabilityOf(sale: Sale, now: number): { remaining: number; state: SaleState } {
  const state = stateOf(sale, now);
  return { remaining: state === 'ended' ? 0 : remainingOf(sale), state };
}

/** The version rises with every change of the unsold units, be it in the sale or in its campaign. */
export function countOf(sale: Sale): { remaining: number; version: number } {
  return { remaining: unsoldOf(sale), version: sale.version + (sale.shared?.version ?? 0) };
}

/** A scope is a campaign, or a sale that has none. Its sales share the buyer's limit and the waiting room. */
export function scopeOf({ id, campaign }: Pick<Sale, 'id' | 'campaign'>): string {
  return campaign === null ? id : `campaign:${campaign}`;
}

/** The buyer's limit. `held` is the units in the buyer's live orders, over all the sales of the sale's scope. */
export function exceedsLimit(sale: Sale, held: number, quantity: number): boolean {
  return held + quantity > sale.limitPerBuyer;
}
