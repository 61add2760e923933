import type Stripe from 'stripe';
import { UnavailableError } from '../../infra/failure.ts';
import { metrics } from '../../infra/metrics/metrics.ts';
import type { Pseudonymise } from '../../infra/pseudonyms.ts';
import type { Settings } from '../../infra/settings.ts';

/** Less than the pause after which a worker's claim on a row ends. */
const TIMEOUT_MS = 8000;
/** Stripe allows 100 calls a second, and 25 in a sandbox. Most of them are left for buyers who press Pay. */
const CALLS_PER_RUN = { live: 10, sandbox: 3 };
const REFUSING_STATUSES = [400, 402, 404];
/** These come with the status 400 too, but say nothing of the request itself. */
const PASSING_FAULTS = ['StripeRateLimitError', 'StripeIdempotencyError'];

/** Stripe has read the request and will not do it. A repeat would get the same answer. */
export class StripeRefusal {
  constructor(
    readonly message: string,
    readonly code: string | undefined,
  ) {}
}

/** It is not known whether Stripe did what was asked. */
export class StripeUnavailable extends UnavailableError {
  constructor(
    message: string,
    readonly status: number | undefined,
  ) {
    super(message);
  }
}

export interface StripeApi {
  /** Marks this deployment's checkouts, as others may share the Stripe account. */
  tag: string;
  publicUrl: string;
  /** How many calls a job may make at once, between its pauses. */
  callsPerRun: number;
  /** Rejects with `StripeUnavailable`. */
  call<Result>(request: (stripe: Stripe) => Promise<Result>): Promise<Result | StripeRefusal>;
  /** Throws unless Stripe signed just these bytes within the last five minutes. */
  readEvent(body: Buffer, signature: string): Stripe.Event;
}

/** Undefined unless Stripe is set up. The package is large, so only then is it loaded. */
export async function createStripeApi(settings: Settings, pseudonymise: Pseudonymise): Promise<StripeApi | undefined> {
  const { STRIPE_SECRET_KEY: key, STRIPE_WEBHOOK_SECRET: secret, PUBLIC_URL: publicUrl } = settings;
  if (!key || !secret || !publicUrl) return undefined;
  const { default: Client } = await import('stripe');
  const { hostname, port, protocol } = new URL(settings.STRIPE_API_URL ?? 'https://api.stripe.com');
  const isPlain = protocol === 'http:';
  const stripe = new Client(key, {
    host: hostname,
    port: port || (isPlain ? 80 : 443),
    protocol: isPlain ? 'http' : 'https',
    timeout: TIMEOUT_MS,
    maxNetworkRetries: 0,
    telemetry: false,
  });
  return {
    tag: pseudonymise('stripe'),
    publicUrl,
    callsPerRun: key.includes('_test_') ? CALLS_PER_RUN.sandbox : CALLS_PER_RUN.live,
    async call(request) {
      try {
        const result = await request(stripe);
        metrics.stripeCalls.done++;
        return result;
      } catch (error) {
        if (!(error instanceof Client.errors.StripeError)) throw error;
        const { message, code, statusCode, type } = error;
        const isRefused = REFUSING_STATUSES.includes(statusCode ?? 0) && !PASSING_FAULTS.includes(type);
        metrics.stripeCalls[isRefused ? 'refused' : 'failed']++;
        if (isRefused) return new StripeRefusal(message, code);
        // Stripe's own message for a wrong key quotes a part of it.
        throw new StripeUnavailable(statusCode === 401 ? 'Stripe refuses STRIPE_SECRET_KEY.' : message, statusCode);
      }
    },
    readEvent: (body, signature) => stripe.webhooks.constructEvent(body, signature, secret),
  };
}
