import { hash } from 'node:crypto';
import type { Redis } from 'ioredis';
import pLimit from 'p-limit';
import type { Job } from '../../infra/job.ts';
import { defineScript, type Script } from '../../infra/redis/client.ts';
import type { RoomSale, RoomTerms } from './room-terms.ts';

/** A run of tidying that removes this many is likely to have left more. */
const MANY_LAPSED = 100;
/** Rooms are tidied in parallel. A room that gets no call for 3 s assumes an outage, and stops its clock. */
const TIDIED_AT_ONCE = 16;

export type RoomAnswer =
  | [
      kind: 'admitted' | 'holder',
      issuedAt: number,
      lapsesAt: number,
      saleId: string,
      except: string,
      startsAt: number,
      hasBought: 0 | 1,
    ]
  | [kind: 'wait', position: number, seconds: number]
  | [kind: 'not_joined'];

export interface PassRequest {
  buyerId: string;
  mayJoin: boolean;
  /** The `issuedAt` of the buyer's pass, if that does not open this sale. The buyer then waits in its line. */
  unfitPass?: number;
}

export interface PassUpdate {
  action: 'use' | 'move' | 'spend';
  sale: RoomSale;
  /** A time that MySQL's clock has reached. */
  mysqlTime: number;
  /** A pass that was issued after `issuedBy` is a newer one, and is left alone. */
  passes: { buyerId: string; issuedBy: number }[];
}

type Tidied = [removed: number, left: number];

/**
 * The room, and then its keys in version 0.1.0, whose buyers keep their places through an upgrade. As some of these are
 * missing, a cluster that is moving their slot refuses a script before it starts, and not half-way.
 */
function keysOf(scope: string): string[] {
  // The room's other keys add to this name, so a campaign's name must bring no colon.
  const room = `waiting-room:${encodeURIComponent(scope)}`;
  return [room, `room:places:${scope}`, `room:state:${scope}`, `room:passes:${scope}`];
}

/** The last of `files` is the script, and the others hold its functions. */
function defineRoomScript<Reply>(redis: Redis, name: string, ...files: string[]): Script<Reply> {
  return defineScript(redis, name, ...['room', ...files].map((file) => new URL(`lua/${file}.lua`, import.meta.url)));
}

/** The waiting rooms in Redis, one for each sale or campaign. If they are lost, buyers join again. */
export class WaitingRooms implements Job {
  readonly name = 'tidying the waiting rooms';
  readonly pauseMs = 200;
  readonly #secret: string;
  readonly #clock: { now(): number };
  readonly #pingDatabase: () => Promise<unknown>;
  readonly #ask: Script<RoomAnswer[]>;
  readonly #updatePasses: Script<null>;
  readonly #count: Script<[waiting: number, passesOut: number]>;
  readonly #tidyRoom: Script<Tidied>;
  readonly #tidyLine: Script<Tidied>;
  /** For each room and each line that this instance has served, the call that tidies it, until it is empty. */
  readonly #tidyCalls = new Map<string, () => Promise<Tidied>>();

  constructor(redis: Redis, signingKey: Buffer, clock: { now(): number }, pingDatabase: () => Promise<unknown>) {
    this.#secret = hash('sha256', Buffer.concat([signingKey, Buffer.from('lots')]), 'base64url').slice(0, 22);
    this.#clock = clock;
    this.#pingDatabase = pingDatabase;
    const records = ['sale-record', 'pass-record'];
    this.#ask = defineRoomScript(redis, 'askForPasses', ...records, 'places', 'admission', 'ask');
    this.#updatePasses = defineRoomScript(redis, 'updatePasses', ...records, 'update-passes');
    this.#count = defineRoomScript(redis, 'countRoom', 'count-room');
    this.#tidyRoom = defineRoomScript(redis, 'tidyRoom', 'remove-lapsed', 'tidy-room');
    this.#tidyLine = defineRoomScript(redis, 'tidyLine', 'remove-lapsed', 'tidy-line');
  }

  async ask(terms: RoomTerms, requests: PassRequest[]): Promise<RoomAnswer[]> {
    const { scope, saleId, version, free, startsAt, paused, readAt, passesPerUnit, passSeconds } = terms;
    const keys = keysOf(scope);
    const args = [this.#clock.now(), saleId, version, free, startsAt, Number(paused), readAt, passesPerUnit];
    args.push(passSeconds * 1000);
    for (const { buyerId, mayJoin, unfitPass = 0 } of requests) {
      args.push(this.#nameOf(scope, buyerId), Number(mayJoin), unfitPass);
    }
    const answers = await this.#ask(keys, args);
    this.#tidyCalls.set(`room ${scope}`, () => this.#tidyRoom(keys, [this.#clock.now()]));
    this.#tidyCalls.set(`line ${saleId} ${scope}`, () => this.#tidyLine(keys, [this.#clock.now(), saleId]));
    return answers;
  }

  async updatePasses({ action, sale: { scope, saleId, version, free }, mysqlTime, passes }: PassUpdate): Promise<void> {
    const entries = passes.flatMap(({ buyerId, issuedBy }) => [this.#nameOf(scope, buyerId), issuedBy]);
    await this.#updatePasses(keysOf(scope), [this.#clock.now(), saleId, version, free, mysqlTime, action, ...entries]);
  }

  async count(scope: string): Promise<{ waiting: number; passesOut: number }> {
    const [waiting, passesOut] = await this.#count(keysOf(scope), [this.#clock.now()]);
    return { waiting, passesOut };
  }

  async runOnce(): Promise<boolean> {
    if (this.#tidyCalls.size === 0) return false;
    // Tidying keeps a room's clock going. Nobody can ask while MySQL is down, so the clock must stop then.
    await this.#pingDatabase();
    const removals = await pLimit(TIDIED_AT_ONCE).map([...this.#tidyCalls], async ([name, tidy]) => {
      const [removed, left] = await tidy();
      // A request that was served meanwhile has put another call in its place.
      if (left === 0 && this.#tidyCalls.get(name) === tidy) this.#tidyCalls.delete(name);
      return removed;
    });
    return removals.some((removed) => removed >= MANY_LAPSED);
  }

  /** 84 bits, however long the buyer's id: the most that fits Redis's 16-byte allocation. */
  #nameOf(scope: string, buyerId: string): string {
    return hash('sha256', `${this.#secret}${scope}\n${buyerId}`, 'base64url').slice(0, 14);
  }
}
