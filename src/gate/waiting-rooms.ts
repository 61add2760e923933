import { hash } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { Job } from '../common/job.ts';
import { defineScript, type Script } from '../redis/client.ts';
import type { RoomTerms } from './room-terms.ts';

/** A place outlasts its Retry-After by this, which covers a reload or a short loss of signal. */
const GRACE_SECONDS = 30;
/** A pass of tidying that removes this many is likely to have left more. */
const MANY_LAPSED = 100;

export type RoomAnswer = ['pass', lapsesAt: number] | ['wait', position: number, seconds: number] | ['stranger'];

export interface Asking {
  buyerId: string;
  mayJoin: boolean;
}

function keysOf(scope: string): [places: string, passes: string, state: string] {
  return [`room:places:${scope}`, `room:passes:${scope}`, `room:state:${scope}`];
}

/** The waiting rooms in Redis, one for each sale or campaign. If they are lost, buyers join again. */
export class WaitingRooms implements Job {
  readonly name = 'tidying the waiting rooms';
  readonly pauseMs = 200;
  readonly #redis: Redis;
  readonly #secret: string;
  readonly #clock: { now(): number };
  readonly #ask: Script<RoomAnswer[]>;
  readonly #tidy: Script<[removed: number, left: number]>;
  /** Those that this instance has served, until they are empty. */
  readonly #occupied = new Set<string>();

  constructor(redis: Redis, signingKey: Buffer, clock: { now(): number }) {
    const shared = new URL('room.lua', import.meta.url);
    this.#redis = redis;
    this.#secret = hash('sha256', Buffer.concat([signingKey, Buffer.from('lots')]), 'base64url').slice(0, 22);
    this.#clock = clock;
    this.#ask = defineScript(redis, 'askForPasses', shared, new URL('ask.lua', import.meta.url));
    this.#tidy = defineScript(redis, 'tidyRoom', shared, new URL('tidy.lua', import.meta.url));
  }

  async ask(room: RoomTerms, askings: Asking[]): Promise<RoomAnswer[]> {
    const { scope, passesAllowed, readAt, startsAt, passSeconds } = room;
    const args: (string | number)[] = [this.#clock.now(), passesAllowed, readAt, startsAt, passSeconds * 1000];
    args.push(Math.min(GRACE_SECONDS, passSeconds));
    for (const { buyerId, mayJoin } of askings) {
      const digest = this.#digest(scope, buyerId);
      // The same buyer always draws the same lot, so leaving and joining again gains nothing.
      args.push(nameIn(digest), Buffer.from(digest.slice(16, 24), 'base64url').readUInt32BE(), Number(mayJoin));
    }
    const answers = await this.#ask(keysOf(scope), args);
    this.#occupied.add(scope);
    return answers;
  }

  /** Their passes count no more. */
  async markUsed(scope: string, buyerIds: string[]): Promise<void> {
    const now = this.#clock.now();
    const entries = buyerIds.flatMap((buyerId) => [now, nameIn(this.#digest(scope, buyerId))]);
    await this.#redis.zadd(keysOf(scope)[1], 'XX', 'LT', ...entries);
  }

  async count(scope: string): Promise<{ waiting: number; passesOut: number }> {
    const [places, passes] = keysOf(scope);
    const [waiting, passesOut] = await Promise.all([
      this.#redis.zcard(places),
      this.#redis.zcount(passes, `(${this.#clock.now()}`, '+inf'),
    ]);
    return { waiting, passesOut };
  }

  async pass(): Promise<boolean> {
    let more = false;
    for (const scope of this.#occupied) {
      const [removed, left] = await this.#tidy(keysOf(scope), [this.#clock.now()]);
      if (left === 0) this.#occupied.delete(scope);
      more ||= removed >= MANY_LAPSED;
    }
    return more;
  }

  #digest(scope: string, buyerId: string): string {
    return hash('sha256', `${this.#secret}${scope}\n${buyerId}`, 'base64url');
  }
}

/** 84 bits, however long the buyer's id: the most that fits Redis's 16-byte allocation. */
function nameIn(digest: string): string {
  return digest.slice(0, 14);
}
