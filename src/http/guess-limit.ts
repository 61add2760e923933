import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';

/** Wrong tokens a second, on one instance. A second's worth may come at once. */
export const GUESSES_BY_ADDRESS = 20;
export const GUESSES_IN_ALL = 50;
const MOST_WAITING_BY_ADDRESS = 100;
/** Shorter than the client's timeout. */
const LONGEST_WAIT_MS = 8000;
/** An immediate refusal would let a guesser take every place in the queue as it comes free. */
const REFUSAL_DELAY_MS = 1000;
const TICK_MS = 50;

/** `unchecked` is given alike for a right token and a wrong one. */
export type Verdict = 'right' | 'wrong' | 'unchecked';

export interface TokenCheck {
  address: string;
  connection: { readonly destroyed: boolean };
  isRight: () => boolean;
}

/** A leaky bucket. */
class Budget {
  readonly #costMs: number;
  #emptyAt = 0;

  constructor(perSecond: number) {
    this.#costMs = 1000 / perSecond;
  }

  get hasRoom(): boolean {
    return this.#emptyAt + this.#costMs <= performance.now() + 1000;
  }

  spend(): void {
    this.#emptyAt = Math.max(this.#emptyAt, performance.now()) + this.#costMs;
  }
}

interface AddressRecord {
  budget: Budget;
  wrong: number;
  waiting: number;
}

interface Waiter {
  check: TokenCheck;
  record: AddressRecord;
  until: number;
  resolve: (verdict: Verdict) => void;
}

/**
 * Makes guessing a token slow. Past the budget for wrong ones, every token waits its turn before it is looked at:
 * if only wrong ones were refused or delayed, a guesser would know the right one by its quick answer.
 *
 * Staff are told from guessers by their past. A connection whose last token was right never waits, and an address that
 * has sent the right token waits only for its own wrong ones.
 */
export class GuessLimit {
  readonly #all = new Budget(GUESSES_IN_ALL);
  readonly #records = new LRUCache<string, AddressRecord>({ max: 20_000 });
  readonly #staffAddresses = new LRUCache<string, true>({ max: 1000 });
  /** With the address, since a proxy's connection carries many clients. */
  readonly #staffConnections = new WeakMap<object, string>();
  #waiting: Waiter[] = [];

  check(check: TokenCheck): Verdict | Promise<Verdict> {
    const record = this.#recordOf(check.address);
    if (this.#staffConnections.get(check.connection) === check.address) return this.#judge(check, record);
    const ahead = this.#staffAddresses.has(check.address) ? record.waiting : this.#waiting.length;
    if (ahead === 0 && this.#hasRoom(check, record)) return this.#judge(check, record);
    if (record.waiting >= MOST_WAITING_BY_ADDRESS) return sleep<Verdict>(REFUSAL_DELAY_MS, 'unchecked');
    record.waiting++;
    return new Promise((resolve) => {
      if (this.#waiting.length === 0) setTimeout(() => this.#serveWaiting(), TICK_MS);
      this.#waiting.push({ check, record, until: performance.now() + LONGEST_WAIT_MS, resolve });
    });
  }

  #recordOf(address: string): AddressRecord {
    const record = this.#records.get(address) ?? { budget: new Budget(GUESSES_BY_ADDRESS), wrong: 0, waiting: 0 };
    this.#records.set(address, record);
    return record;
  }

  #hasRoom({ address }: TokenCheck, record: AddressRecord): boolean {
    return record.budget.hasRoom && (this.#staffAddresses.has(address) || this.#all.hasRoom);
  }

  #judge({ address, connection, isRight }: TokenCheck, record: AddressRecord): Verdict {
    if (isRight()) {
      this.#staffAddresses.set(address, true);
      this.#staffConnections.set(connection, address);
      return 'right';
    }
    this.#staffConnections.delete(connection);
    record.wrong++;
    // A staff connection skips the budgets, so its wrong tokens must not overdraw them and lock everyone else out.
    for (const budget of [record.budget, this.#all]) if (budget.hasRoom) budget.spend();
    return 'wrong';
  }

  /** Addresses that have been wrong least often go first. */
  #serveWaiting(): void {
    const now = performance.now();
    this.#waiting.sort((a, b) => a.record.wrong - b.record.wrong || a.until - b.until);
    this.#waiting = this.#waiting.filter(({ check, record, until, resolve }) => {
      if (check.connection.destroyed || now > until) resolve('unchecked');
      else if (this.#hasRoom(check, record)) resolve(this.#judge(check, record));
      else return true;
      record.waiting--;
      return false;
    });
    if (this.#waiting.length > 0) setTimeout(() => this.#serveWaiting(), TICK_MS);
  }
}
