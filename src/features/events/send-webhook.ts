import { hash } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { describe } from '../../infra/log.ts';
import type { Settings } from '../../infra/settings.ts';
import type { FeedEvent } from './event-data.ts';

export const WEBHOOK_TIMEOUT_SECONDS = 15;

export interface Receiver {
  /** Without its login, which `fetch` does not take there. */
  url: string;
  /** Tells one receiver from the next, with no secret in it. */
  id: string;
  headers: Record<string, string>;
  /** Two while the secret is being rotated. */
  signers: Webhook[];
}

export interface Failure {
  error: string;
  /** The receiver answered 410, and so wants no more. */
  isGone?: boolean;
  retryAfterSeconds?: number | undefined;
}

export function receiverOf({ WEBHOOK_URL, WEBHOOK_SECRET, WEBHOOK_SECRET_PREVIOUS }: Settings): Receiver | undefined {
  if (!WEBHOOK_URL) return undefined;
  const { username, password } = new URL(WEBHOOK_URL);
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const url = Object.assign(new URL(WEBHOOK_URL), { username: '', password: '' }).href;
  const secrets = [WEBHOOK_SECRET, WEBHOOK_SECRET_PREVIOUS].filter((secret) => secret !== undefined);
  return {
    url,
    id: hash('sha256', url),
    headers: {
      'content-type': 'application/json',
      'user-agent': 'Doorbuster',
      ...((username || password) && { authorization: `Basic ${login}` }),
    },
    signers: secrets.map(
      (secret) => new Webhook(Buffer.from(secret.replace(/^whsec_/, ''), 'base64'), { format: 'raw' }),
    ),
  };
}

/** The header holds seconds or a date. */
function secondsIn(retryAfter: string | null): number | undefined {
  const seconds = /^\d+$/.test(retryAfter ?? '')
    ? Number(retryAfter)
    : (Date.parse(retryAfter ?? '') - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

/** Posts one event as Standard Webhooks lays down. Resolves to why it failed, if it did. */
export async function sendWebhook({ url, headers, signers }: Receiver, event: FeedEvent): Promise<Failure | undefined> {
  const body = JSON.stringify(event);
  const now = new Date();
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        ...headers,
        'webhook-id': event.id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': signers.map((signer) => signer.sign(event.id, now, body)).join(' '),
      },
      body,
      // A redirect would send orders to an address that the operator did not configure.
      redirect: 'manual',
      signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_SECONDS * 1000),
    });
    await response.body?.cancel();
    if (response.ok) return undefined;
    return {
      error: `The receiver answered ${response.status}`,
      isGone: response.status === 410,
      retryAfterSeconds: secondsIn(response.headers.get('retry-after')),
    };
  } catch (error) {
    return { error: describe(error) };
  }
}
