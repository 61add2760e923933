// Our amounts are in ISO 4217's minor units. Stripe's differ for the currencies below.

/** ISO 4217 gives these no decimals, but Stripe wants two, which are always 0. */
const TIMES_100 = ['ISK', 'UGX'];
/** ISO 4217 gives it two decimals, and Stripe none. */
const WHOLE_ONLY = 'MGA';
/** They have three decimals, of which Stripe wants the last to be 0. */
const IN_TENS = ['BHD', 'JOD', 'KWD', 'OMR', 'TND'];

/** In our minor units. Stripe can charge and refund only multiples of it. */
export function stripeStepOf(currency: string): number {
  if (currency === WHOLE_ONLY) return 100;
  return IN_TENS.includes(currency) ? 10 : 1;
}

export function toStripeAmount(amount: number, currency: string): number {
  if (currency === WHOLE_ONLY) return amount / 100;
  return TIMES_100.includes(currency) ? amount * 100 : amount;
}

export function fromStripeAmount(amount: number, currency: string): number {
  if (currency === WHOLE_ONLY) return amount * 100;
  return TIMES_100.includes(currency) ? Math.round(amount / 100) : amount;
}
