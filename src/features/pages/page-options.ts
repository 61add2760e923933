/** What a page is told of its deployment. It is the same for every visitor, so a CDN may keep it. */
export interface PageOptions {
  /** Guests, the pretend payment and the crowd: only under `dev`. */
  demo: boolean;
  /** The Pay button opens Stripe's page. */
  stripe: boolean;
  loginUrl?: string | undefined;
  checkoutUrl?: string | undefined;
  cartCheckoutUrl?: string | undefined;
}
