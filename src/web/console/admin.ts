import { signal } from '@preact/signals';
import type { z } from 'zod';
import type { Call } from '../../client/api.ts';
import { Api, type Page, type Problem } from '../../client/index.ts';
import type { campaignSchema, codeSchema, reportSchema } from '../../features/campaigns/schemas.ts';
import type { itemSchema, saleSchema } from '../../features/catalog/schemas.ts';
import type { entryStatsSchema } from '../../features/entries/schemas.ts';
import type { failingWebhookSchema } from '../../features/events/schemas.ts';
import type { auditSchema, pulseSchema, statusSchema } from '../../features/maintenance/schemas.ts';
import type { operatorOrderSchema } from '../../features/ordering/schemas.ts';
import type { paymentSchema, refundSchema } from '../../features/payments/schemas.ts';
import type { actionSchema, keySchema } from '../../features/staff/schemas.ts';
import type { waitingRoomSchema } from '../../features/waiting-room/schemas.ts';
import { storage } from '../shared/page.ts';

export type StaffKey = z.output<typeof keySchema>;
export type LoggedAction = z.output<typeof actionSchema>;
export type Item = z.output<typeof itemSchema>;
export type Sale = z.output<typeof saleSchema>;
export type Campaign = z.output<typeof campaignSchema>;
export type AccessCode = z.output<typeof codeSchema>;
export type Report = z.output<typeof reportSchema>;
export type EntryStats = z.output<typeof entryStatsSchema>;
export type Pulse = z.output<typeof pulseSchema>;
export type Status = z.output<typeof statusSchema>;
export type Audit = z.output<typeof auditSchema>;
export type Refund = z.output<typeof refundSchema>;
export type Payment = z.output<typeof paymentSchema>;
export type ShopOrder = z.output<typeof operatorOrderSchema>;
export type WaitingRoom = z.output<typeof waitingRoomSchema>;
export type FailingWebhook = z.output<typeof failingWebhookSchema>;

const EXPORT_MS = 60 * 60_000;
const TOKEN = 'doorbuster:admin-token';
/** For this tab only: the token is not left on the disk. */
const store = storage('sessionStorage');

export const token = signal(store.getItem(TOKEN) ?? undefined);
export const tokenRefused = signal(false);

export const api = new Api({ url: location.origin, token: () => token.value });

export function signIn(given: string): void {
  // Text that is not valid in a header cannot be a token.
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

export function list<Row>(path: string, query?: Call['query']): (after?: string) => Promise<Page<Row>> {
  return (after) => admin('GET', path, { query: { ...query, after } });
}

export async function listAll<Row>(path: string, query?: Call['query']): Promise<Row[]> {
  const read = list<Row>(path, { ...query, limit: 1000 });
  const rows: Row[] = [];
  for (let page = await read(); ; page = await read(page.next)) {
    rows.push(...page.data);
    if (!page.next) return rows;
  }
}

/** A plain link would not carry the token. */
export async function downloadCsv(path: string, query: Call['query'], fileName: string): Promise<void> {
  const response = await api.fetch('GET', `/v1/admin${path}`, {
    query,
    headers: { Accept: 'text/csv' },
    timeoutMs: EXPORT_MS,
  });
  await saveAsFile(response, fileName);
}

export async function saveAsFile(response: Response, fileName: string): Promise<void> {
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

export function campaignPath(name: string): string {
  return `/campaigns/${encodeURIComponent(name)}`;
}

/** A page of the console. The name is in the query, as it may hold a slash. */
export function campaignLink(name: string, page: 'view' | 'edit' | 'terms' = 'view'): string {
  return `#/campaigns/${page}?${new URLSearchParams({ name })}`;
}

export function itemPath(sku: string): string {
  return `/items/${encodeURIComponent(sku)}`;
}

/** Anyone can send an operator a link, so only an id goes from it into the path of a call. */
export function isId(text: string): boolean {
  return /^[\da-f-]{36}$/i.test(text);
}
