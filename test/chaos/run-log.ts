import type { Attempt } from '../support/client.ts';
import { OrderHistory } from './order-history.ts';

/** The name of the campaign that is paid at Stripe, and the SKU of its item. */
export const STRIPE_CAMPAIGN = 'paid-at-stripe';

export interface Try extends Attempt {
  quantity: number;
  /** When the pass that it showed was asked for. */
  passAskedAt?: number;
}

/** By the wall clock, which MySQL shares. Without a `saleId` it stopped every sale. */
export interface Outage {
  from: number;
  to: number;
  saleId?: string;
}

/** A sale as the operator knows it, with all that its buyers were told. */
export interface Offer {
  id: string;
  sku: string;
  limit: number;
  /** The sales that share its limit, itself included: those of its campaign, if it has one. */
  family: Offer[];
  /** The quantity, and each later one, with the time that the operator was told of it. */
  quantities: { quantity: number; since: number }[];
  /** The last quantity asked for, whose restock may be in flight. */
  ceiling: number;
  maxAbandonedOrders: number;
  isGated: boolean;
  /** When its waiting room last gave a pass. */
  admittedAt: number;
  /** Buyers who were told that it is sold out, or gave up in its waiting room. */
  turnedAway: number;
  history: Try[];
}

/** One key of a campaign's buyer, for a cart or a single order, with its final answer. */
export interface CartIntent {
  buyer: string;
  person: string;
  key: string;
  code: string;
  lines: { saleId: string; quantity: number }[];
  isCart: boolean;
  /** `ordered`, or a refusal's code. */
  answer?: string;
  /** The cart or the order, as its buyer was told. */
  made?: any;
  /** What its payment was answered. */
  payment?: string;
}

/** A campaign whose sales share a capacity. Its one item has its name. */
export interface CampaignOffer {
  name: string;
  capacity: number;
  limit: number;
  codes: string[];
  requireCode: boolean;
  saleIds: string[];
  intents: CartIntent[];
  refusals: number;
}

/** A draw, a waiting list and a plain sale that share a capacity. */
export interface LineOffer extends Pick<CampaignOffer, 'name' | 'capacity' | 'saleIds'> {
  /** By id, the entries that buyers were told of. The status is there if they were told that it has ended. */
  told: Map<string, { buyer: string; quantity: number; status?: string }>;
  /** The orders that have been seen in it. */
  turns: Set<string>;
}

export class Tally {
  readonly counts: Record<string, number> = {};
  total = 0;

  add(kind: string) {
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
    this.total++;
  }
}

/** All that a run has seen from outside the service. */
export class RunLog {
  readonly offers: Offer[] = [];
  readonly campaigns: CampaignOffer[] = [];
  /** The answers to carts, and to their transitions. */
  readonly carts = new Tally();
  readonly lines: LineOffer[] = [];
  /** The answers to the buyers and the operator of the lines. */
  readonly inLines = new Tally();
  /** By entry, its status in each of its events. */
  readonly entryEvents = new Map<string, string[]>();
  readonly stripeSaleIds: string[] = [];
  /** What happened to the purchases that are paid at Stripe. */
  readonly atStripe = new Tally();
  /** The sums on which both ledgers agree. */
  stripeCents = { taken: 0, repaid: 0 };
  readonly violations: string[] = [];
  readonly faults = new Tally();
  readonly refusals = new Tally();
  /** By transition and answer. */
  readonly transitions = new Tally();
  readonly events = new Tally();
  readonly passRequests = new Tally();
  /** Those that outlasted the time to pay. */
  readonly outages: Outage[] = [];
  /** When a short run ended the grace that follows an outage, by the wall clock. */
  graceCutAt = Number.POSITIVE_INFINITY;
  /** By `performance.now()`. It is infinite while faults are being dealt. */
  faultsEndAt = 0;
  ordersDueInOutages = 0;
  ordersBesideLocks = 0;
  /** By order. The auditor takes each out as it judges it. */
  readonly histories = new Map<string, OrderHistory>();
  /** Faults that found nothing to strike. */
  missedFaults = 0;
  attempts = 0;
  /** Keys that won, each counted once. */
  orders = 0;
  lostAnswers = 0;
  queuedAnswers = 0;
  restocks = 0;
  samples = 0;
  /** Over the instances that were neither frozen nor killed during the wait. */
  longestWait = { ms: 0, request: '' };

  historyOf(orderId: string) {
    if (!this.histories.has(orderId)) this.histories.set(orderId, new OrderHistory());
    return this.histories.get(orderId)!;
  }

  /** Runs a task beside the others. Its failure is a violation, and does not keep the rest from being judged. */
  async watch(name: string, task: () => Promise<unknown>) {
    await task().catch((error) => this.violations.push(`${name}: ${error.message}`));
  }
}
