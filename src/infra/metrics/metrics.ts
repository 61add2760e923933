// Every label takes its values from a closed set. None names a sale or a buyer.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { CATALOGUE } from '../../domain/refusal.ts';

export const registry = new Registry();

function named(name: string, help: string, into = registry): { name: string; help: string; registers: Registry[] } {
  return { name: `doorbuster_${name}`, help, registers: [into] };
}

/** Each series begins at 0, or Prometheus would not see its first rise. Counting is a plain addition. */
function counter<const Value extends string>(
  name: string,
  help: string,
  label: string,
  values: readonly Value[],
  into = registry,
): Record<Value, number> {
  const counts = Object.fromEntries(values.map((value) => [value, 0])) as Record<Value, number>;
  new Counter({
    ...named(name, help, into),
    labelNames: [label],
    collect() {
      this.reset();
      for (const value of values) this.inc({ [label]: value }, counts[value]);
    },
  });
  return counts;
}

const CODES = Object.keys(CATALOGUE) as (keyof typeof CATALOGUE)[];

export interface OrderMetrics {
  orders: Counter;
  outcomes: Record<'ordered' | 'unknown' | 'disconnected' | keyof typeof CATALOGUE, number>;
  latency: Histogram;
  groupSize: Histogram;
}

export function createOrderMetrics(into: Registry): OrderMetrics {
  return {
    orders: new Counter(named('orders_total', 'Orders committed.', into)),
    outcomes: counter(
      'order_requests_total',
      'Order requests that reached the queue. "ordered" includes replays; "disconnected" means that the client hung up.',
      'outcome',
      ['ordered', 'unknown', 'disconnected', ...CODES],
      into,
    ),
    latency: new Histogram({
      ...named('order_request_duration_seconds', 'From joining the queue to the outcome.', into),
      buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5],
    }),
    groupSize: new Histogram({
      ...named('group_requests', 'Requests in each group that committed.', into),
      buckets: [1, 3, 10, 30, 100, 300, 1000],
    }),
  };
}

export const metrics = {
  ...createOrderMetrics(registry),
  refusals: counter('http_refusals_total', 'Problems sent, on any route.', 'code', CODES),
  checkBacks: counter('check_backs_total', 'Check-backs answered.', 'answer', ['commit', 'rollback', 'unknown']),
  repairs: counter('sweeper_repairs_total', 'Stock logs that the sweeper had to check or to apply.', 'action', [
    'checked',
    'applied',
  ]),
  webhooks: counter('webhook_attempts_total', 'Webhooks sent.', 'result', ['accepted', 'failed']),
  stripeCalls: counter('stripe_calls_total', 'Calls to Stripe.', 'result', ['done', 'refused', 'failed']),
  webhooksPaused: new Gauge(named('webhooks_paused', '1 while webhooks are paused, as the receiver answered 410.')),
  brokerEventsLag: new Gauge(
    named('broker_events_lag_seconds', 'The age of the oldest event that is not on the broker.'),
  ),
  queueDepth: new Gauge(named('queue_requests', 'Order requests that are yet to be answered.')),
  serverUp: new Gauge({ ...named('server_up', '1 if this instance reaches the server.'), labelNames: ['server'] }),
  consumerLag: new Gauge({
    ...named('consumer_lag_seconds', "The age of a consumer's oldest unapplied stock log, over all instances."),
    labelNames: ['consumer'],
  }),
};
