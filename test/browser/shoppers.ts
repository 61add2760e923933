import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import type { Locator, Page } from 'playwright-core';
import { useBrowser } from '../support/browser.ts';
import type { Sale } from '../support/client.ts';
import { useDeployment } from '../support/deployment.ts';
import { tokenFor } from '../support/tokens.ts';
import { eventually } from '../support/wait.ts';

export const CHECKOUT_URL = 'http://127.0.0.1/checkout';
export const CART_CHECKOUT_URL = 'http://127.0.0.1/cart-checkout';
export const LOGIN_URL = 'http://127.0.0.1/login';
export const ORDERING = '**/v1/sales/*/orders';
export const WON = 'It is yours!';

/** One instance, and the browsers of those who visit its storefront. */
export function useStorefront(settings = {}) {
  const shop = useDeployment({ broker: 'embedded', instances: 1, settings: { CHECKOUT_URL, LOGIN_URL, ...settings } });
  const browser = useBrowser();
  type Visit = Parameters<typeof browser.open>[1];

  const address = (path: string) => `${shop.instances[0]!.url}/#/${path}`;
  const visit = (path: string, options?: Visit) => browser.open(address(path), options);
  return {
    shop,
    cleanly: (test: () => Promise<void>) => browser.cleanly(test),
    address,
    visit,
    /** A buyer whom the shop has sent here with a token. */
    arrive: (
      path: string,
      { buyer = randomUUID(), claims, ...options }: Visit & { buyer?: string; claims?: object } = {},
    ) => visit(`${path}${path.includes('?') ? '&' : '?'}token=${tokenFor(buyer, claims)}`, options),
    ordersIn: async (sale: Sale) => (await shop.read(`/orders?saleId=${sale.id}`)).data,
  };
}

export function button(within: Page | Locator, name: string) {
  return within.getByRole('button', { name, exact: true });
}

/** Waits until the text is on show. */
export function sees(within: Page | Locator, text: string | RegExp) {
  return within.getByText(text).first().waitFor();
}

/** Runs the page's clock forward, a step at a time so that its requests can be answered, until the text is on show. */
export function seesInTime(page: Page, text: string | RegExp, stepMs = 5000) {
  return eventually(async () => {
    await page.clock.fastForward(stepMs);
    expect(await page.getByText(text).count(), String(text)).to.be.above(0);
  });
}

/** Moves the page's time on for good. After a slow reply it would read the service's time again, and jump back. */
export async function skipAhead(page: Page, duration: string) {
  await page.route('**/v1/time', () => {});
  await page.clock.fastForward(duration);
}

/** Counts the order requests of all the visitor's tabs, from now on. */
export function orderRequestsOf(page: Page) {
  const requests: string[] = [];
  page.context().on('request', (request) => {
    if (request.method() === 'POST' && request.url().endsWith('/orders')) requests.push(request.url());
  });
  return requests;
}
