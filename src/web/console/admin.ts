import { signal } from '@preact/signals';
import type { z } from 'zod';
import type { Call } from '../../client/api.ts';
import { Api, type Page, type Problem } from '../../client/index.ts';
import type { itemSchema, saleSchema } from '../../features/catalog/schemas.ts';
import type { failingWebhookSchema } from '../../features/events/schemas.ts';
import type { auditSchema, pulseSchema, statusSchema } from '../../features/maintenance/schemas.ts';
import type { operatorOrderSchema } from '../../features/ordering/schemas.ts';
import type { paymentSchema, refundSchema } from '../../features/payments/schemas.ts';
import type { waitingRoomSchema } from '../../features/waiting-room/schemas.ts';
import { storage } from '../shared/page.ts';

export type Item = z.output<typeof itemSchema>;
export type Sale = z.output<typeof saleSchema>;
export type Pulse = z.output<typeof pulseSchema>;
export type Status = z.output<typeof statusSchema>;
export type Audit = z.output<typeof auditSchema>;
export type Refund = z.output<typeof refundSchema>;
export type Payment = z.output<typeof paymentSchema>;
export type ShopOrder = z.output<typeof operatorOrderSchema>;
export type WaitingRoom = z.output<typeof waitingRoomSchema>;
export type FailingWebhook = z.output<typeof failingWebhookSchema>;

const TOKEN = 'doorbuster:admin-token';
/** For this tab only: the token is not left on the disk. */
const store = storage('sessionStorage');

export const token = signal(store.getItem(TOKEN) ?? undefined);
export const tokenRefused = signal(false);

export const api = new Api({ url: location.origin, token: () => token.value });

export function signIn(given: string): void {
  // Text that is not valid in a header cannot be the ADMIN_TOKEN.
  tokenRefused.value = !/^[!-~]+$/.test(given);
  if (tokenRefused.value) return;
  store.setItem(TOKEN, given);
  token.value = given;
}

export function signOut(): void {
  store.removeItem(TOKEN);
  token.value = undefined;
}

export async function admin<Reply>(method: string, path: string, call?: Call): Promise<Reply> {
  try {
    return await api.call(method, `/v1/admin${path}`, call);
  } catch (error) {
    if ((error as Problem).code === 'unauthorized') {
      signOut();
      tokenRefused.value = true;
    }
    throw error;
  }
}

export function list<Entry>(path: string, query?: Call['query']): (after?: string) => Promise<Page<Entry>> {
  return (after) => admin('GET', path, { query: { ...query, after } });
}

export function itemPath(sku: string): string {
  return `/items/${encodeURIComponent(sku)}`;
}

/** Anyone can send an operator a link, so only an id goes from it into the path of a call. */
export function isId(text: string): boolean {
  return /^[\da-f-]{36}$/i.test(text);
}
