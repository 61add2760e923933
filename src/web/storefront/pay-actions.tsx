import type { VNode } from 'preact';
import { options } from '../shared/page.ts';
import { ActionButton } from '../shared/parts.tsx';
import { clockIsSet, now } from './clock.ts';
import { Countdown } from './sale-parts.tsx';
import { asBuyer, shop } from './session.ts';

interface Props {
  noun: 'order' | 'cart';
  id: string;
  payBy: string;
  checkout: string | undefined;
  cancel(this: void): Promise<unknown>;
  onChange(this: void): void;
}

/** The deadline of an unpaid order or cart, and the buttons that pay or cancel it. */
export function PayActions({ noun, id, payBy, checkout, cancel, onChange }: Props): VNode {
  const thenReload = (act: () => Promise<unknown>) => (): Promise<unknown> => asBuyer(act).finally(onChange);
  const isOverdue = clockIsSet.value && now.value >= Date.parse(payBy);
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
        {checkout && !isOverdue && (
          <a class="button primary" href={checkout}>
            Go to checkout
          </a>
        )}
        {options.demo && (
          <ActionButton primary={!checkout} act={thenReload(() => shop.api.call('POST', `/demo/${noun}s/${id}/pay`))}>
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
