import type { VNode } from 'preact';
import type { CheckoutOptions } from '../../client/index.ts';
import { options } from '../shared/page.ts';
import { ActionButton } from '../shared/parts.tsx';
import { clockIsSet, now } from './clock.ts';
import { justPaid } from './order-money.tsx';
import { Countdown } from './sale-parts.tsx';
import { asBuyer, shop } from './session.ts';

const PATIENCE_MS = 20_000;

interface Props {
  noun: 'order' | 'cart';
  id: string;
  payBy: string;
  checkout: string | undefined;
  /** A payment has been made, and has yet to settle. */
  isPending: boolean;
  openStripe(this: void, options: CheckoutOptions): Promise<string>;
  cancel(this: void): Promise<unknown>;
  onChange(this: void): void;
}

/** The deadline of an unpaid order or cart, and the buttons that pay or cancel it. */
export function PayActions({ noun, id, payBy, checkout, isPending, openStripe, cancel, onChange }: Props): VNode {
  const thenReload = (act: () => Promise<unknown>) => (): Promise<unknown> => asBuyer(act).finally(onChange);
  const isOverdue = clockIsSet.value && now.value >= Date.parse(payBy);
  if (justPaid.value === id && !isPending) {
    return (
      <p class="notice cool" role="status">
        Thank you. Your payment is being confirmed.
      </p>
    );
  }
  const mayPay = !isOverdue && !isPending;
  return (
    <>
      {isOverdue ? (
        <p>The time to pay has run out.</p>
      ) : (
        <p>
          Time left to pay: <Countdown to={payBy} />
        </p>
      )}
      <div class="row">
        {options.stripe && mayPay && (
          <ActionButton
            primary
            act={thenReload(async () => location.assign(await openStripe({ patienceMs: PATIENCE_MS })))}
          >
            Pay
          </ActionButton>
        )}
        {checkout && mayPay && (
          <a class={options.stripe ? 'button' : 'button primary'} href={checkout}>
            Go to checkout
          </a>
        )}
        {options.demo && (
          <ActionButton
            primary={!checkout && !options.stripe}
            act={thenReload(() => shop.api.call('POST', `/demo/${noun}s/${id}/pay`))}
          >
            Pretend to pay
          </ActionButton>
        )}
        <ActionButton ask={`Cancel this ${noun}? Others may then buy it.`} act={thenReload(cancel)}>
          Cancel {noun}
        </ActionButton>
      </div>
    </>
  );
}
