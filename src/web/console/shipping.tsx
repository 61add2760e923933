import type { VNode } from 'preact';
import { addressText } from '../../domain/shipping.ts';
import type { ShopOrder } from './admin.ts';
import { may } from './caller.tsx';
import { Field, Form, SECOND_BUTTON } from './form.tsx';
import { changesFrom } from './form-values.ts';
import { Facts } from './table.tsx';

const LABELS = {
  name: 'Recipient',
  phone: 'Phone',
  email: 'E-mail',
  address: 'Address',
  carrier: 'Carrier',
  trackingNumber: 'Tracking number',
  trackingUrl: 'Tracking link',
};
const NAMES = Object.keys(LABELS) as (keyof typeof LABELS)[];

interface Props {
  order: ShopOrder;
  ship(this: void, json: object): Promise<unknown>;
  change(this: void, json: object): Promise<unknown>;
}

/** The form stays whatever the order's status, so that a refusal does too. */
export function Shipping({ order, ship, change }: Props): VNode {
  const shown = { ...order.shipping, address: addressText(order.shipping?.address) };
  const stored = Object.fromEntries(NAMES.map((name) => [name, shown[name] ?? null]));
  if (!may('ship')) {
    return (
      <section class="card stack">
        <h2>Shipping</h2>
        <Facts of={NAMES.map((name) => [LABELS[name], stored[name] ?? '–'])} />
      </section>
    );
  }
  return (
    <section class="stack">
      <h2>Shipping</h2>
      <Form
        guarded
        label="Save shipping details"
        second={order.status === 'paid' ? 'Mark as shipped' : undefined}
        save={(values) => {
          const typed = Object.fromEntries(NAMES.map((name) => [name, values.text(`shipping.${name}`, stored[name])]));
          return (values.flag(SECOND_BUTTON) ? ship : change)({ shipping: changesFrom(stored, typed) });
        }}
      >
        {NAMES.map((name) => (
          <Field
            key={name}
            name={`shipping.${name}`}
            label={LABELS[name]}
            type={name === 'address' ? 'paragraphs' : 'text'}
            initial={stored[name]}
          />
        ))}
        <p class="small soft wide">All are optional. The buyer sees them.</p>
      </Form>
    </section>
  );
}
