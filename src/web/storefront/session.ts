import { computed, signal } from '@preact/signals';
import { buyerOf, Doorbuster } from '../../client/index.ts';
import { options, storage } from '../shared/page.ts';

const TOKEN = 'doorbuster:token';
const store = storage('localStorage');
const token = signal(store.getItem(TOKEN) ?? undefined);
addEventListener('storage', () => {
  token.value = store.getItem(TOKEN) ?? undefined;
});

export const buyerId = computed(() => buyerOf(token.value));
/** The service refused the last token. */
export const signInLapsed = signal(false);

export const shop = new Doorbuster({ url: location.origin, token: () => token.value, store });

export function signIn(given: string): void {
  store.setItem(TOKEN, given);
  token.value = given;
  signInLapsed.value = !buyerId.value;
}

export function signOut(): void {
  store.removeItem(TOKEN);
  token.value = undefined;
}

export async function signInAsGuest(): Promise<void> {
  signIn((await shop.api.call<{ token: string }>('POST', '/demo/guests', { anonymous: true })).token);
}

/** Drops a token that the service refuses even after the client's retries, so that the page offers to sign in again. */
export async function asBuyer<T>(request: () => Promise<T>): Promise<T> {
  const buyer = buyerId.peek();
  try {
    return await request();
  } catch (error) {
    // The refusal of one buyer's request says nothing of whoever has signed in since.
    if ((error as { code?: string }).code === 'unauthorized' && buyerId.peek() === buyer) {
      signOut();
      signInLapsed.value = true;
    }
    throw error;
  }
}

/** One of the shop's own pages. */
function shopPage(address: string | undefined, name: string, value: string): string | undefined {
  if (!address) return undefined;
  const url = new URL(address);
  url.searchParams.set(name, value);
  return url.href;
}

export function loginUrl(path: string): string | undefined {
  return shopPage(options.loginUrl, 'next', `/${path}`);
}

/** A cart is offered only where something can take its payment. */
export const takesCarts = options.demo || options.stripe || options.cartCheckoutUrl !== undefined;

export function cartCheckoutUrl(cartId: string): string | undefined {
  return shopPage(options.cartCheckoutUrl, 'cart', cartId);
}

export function checkoutUrl(orderId: string): string | undefined {
  return shopPage(options.checkoutUrl, 'order', orderId);
}
