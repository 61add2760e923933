import { randomUUID } from 'node:crypto';

const EMPTY_FIELDS =
  `after_expiration allow_promotion_codes billing_address_collection client_secret consent consent_collection
  currency_conversion customer customer_account customer_email invoice locale origin_context payment_link
  payment_method_collection permissions recovered_from setup_intent shipping_cost submit_type subscription url wallet_options`.split(
    /\s+/,
  );

/** A `checkout.session.completed` with an address, of the size and in the indented form in which Stripe sends one. */
export function paidEvent(metadata: Record<string, string>, amount: number): string {
  const address = {
    city: 'Exampleton',
    country: 'DE',
    line1: `${randomUUID()} Street`,
    line2: null,
    postal_code: '01234',
    state: null,
  };
  const name = `Buyer ${randomUUID()}`;
  const session = {
    id: `cs_${randomUUID()}`,
    object: 'checkout.session',
    ...Object.fromEntries(EMPTY_FIELDS.map((field) => [field, null])),
    adaptive_pricing: { enabled: false },
    amount_subtotal: amount,
    amount_total: amount,
    automatic_tax: { enabled: false, liability: null, provider: null, status: null },
    cancel_url: 'https://sale.example.com/#/orders',
    client_reference_id: metadata.orderId,
    collected_information: { shipping_details: { address, name } },
    currency: 'usd',
    custom_text: { after_submit: null, shipping_address: null, submit: null, terms_of_service_acceptance: null },
    customer_details: {
      address,
      email: `${randomUUID()}@example.com`,
      name,
      phone: null,
      tax_exempt: 'none',
      tax_ids: [],
    },
    invoice_creation: {
      enabled: false,
      invoice_data: {
        account_tax_ids: null,
        custom_fields: null,
        description: null,
        footer: null,
        issuer: null,
        metadata: {},
      },
    },
    metadata,
    mode: 'payment',
    payment_intent: `pi_${randomUUID()}`,
    payment_method_options: { card: { request_three_d_secure: 'automatic' } },
    payment_method_types: ['card', 'link'],
    payment_status: 'paid',
    shipping_address_collection: { allowed_countries: ['DE', 'AT'] },
    status: 'complete',
    success_url: `https://sale.example.com/?paid=${metadata.orderId}#/orders`,
    total_details: { amount_discount: 0, amount_shipping: 0, amount_tax: 0 },
  };
  return JSON.stringify(
    { id: `evt_${randomUUID()}`, object: 'event', type: 'checkout.session.completed', data: { object: session } },
    null,
    2,
  );
}
