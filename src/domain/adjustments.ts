/** What was charged besides the total, such as shipping or tax. A discount is below 0. */
export interface Adjustment {
  label: string;
  amount: number;
}

export interface Share {
  amount: number;
  adjustments: Adjustment[];
}

export const NO_ADJUSTMENTS: Adjustment[] = [];

/** It is exact, as a sum of safe integers may pass 2^53 on its way. */
export function sumOf(adjustments: readonly Pick<Adjustment, 'amount'>[], start = 0): number {
  return Number(adjustments.reduce((sum, { amount }) => sum + BigInt(amount), BigInt(start)));
}

/** In proportion to the weights, in multiples of `step`. The steps that are left over go to the largest remainders. */
function apportion(amount: number, weights: readonly number[], step: number): number[] {
  const whole = BigInt(weights.reduce((sum, weight) => sum + weight, 0));
  const steps = Math.floor(Math.abs(amount) / step);
  const exact = weights.map((weight) => BigInt(steps) * BigInt(weight));
  const parts = exact.map((each) => Number(each / whole));
  const left = steps - parts.reduce((sum, part) => sum + part, 0);
  const byRemainder = exact
    .map((each, index) => ({ index, rest: Number(each % whole) }))
    .sort((one, other) => other.rest - one.rest);
  const lucky = new Set(byRemainder.slice(0, left).map(({ index }) => index));
  const first = weights.findIndex((weight) => weight > 0);
  return parts.map((part, index) => {
    const size = (part + Number(lucky.has(index))) * step + (index === first ? Math.abs(amount) % step : 0);
    return amount < 0 ? 0 - size : size;
  });
}

/**
 * Splits a cart's payment over its orders' totals, or evenly if all are 0. No share is below 0, each is its total plus
 * its adjustments, and each adjustment's parts add up to it. The last adjustment takes up the rounding.
 */
export function splitPayment({ amount, adjustments }: Share, totals: readonly number[], step = 1): Share[] {
  if (adjustments.length === 0) return totals.map((total) => ({ amount: total, adjustments }));
  const weights = totals.some((total) => total > 0) ? totals : totals.map(() => 1);
  const parts = adjustments
    .slice(0, -1)
    .map((each) => ({ label: each.label, amounts: apportion(each.amount, weights, step) }));
  return apportion(amount, weights, step).map((share, index) => {
    const own = parts.map(({ label, amounts }) => ({ label, amount: amounts[index] as number }));
    const last = { label: (adjustments.at(-1) as Adjustment).label, amount: share - sumOf(own, totals[index]) };
    return { amount: share, adjustments: [...own, last] };
  });
}
