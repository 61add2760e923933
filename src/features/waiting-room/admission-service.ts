import type { Redis } from 'ioredis';
import type { Clock } from '../../../db/clock.ts';
import type { Database } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import { isDrawPending, takesEntries } from '../../domain/draw.ts';
import type { Order } from '../../domain/order.ts';
import { excludesSale, isDatedFor, type Pass } from '../../domain/pass.ts';
import { Refusal } from '../../domain/refusal.ts';
import type { Sale } from '../../domain/sale.ts';
import { NO_SUCH_SALE, remainingOf, returnableOf, stateOf } from '../../domain/sale.ts';
import { isEligible, startFor, takesCodes } from '../../domain/sale-access.ts';
import type { Buyer } from '../../http/route.ts';
import { batched } from '../../infra/batcher.ts';
import { throttledLogger } from '../../infra/log.ts';
import { ReadThroughCache } from '../../infra/read-through-cache.ts';
import { TokenSigner } from '../../infra/token-signer.ts';
import type { CodeCheck } from '../campaigns/code-check.ts';
import { createCodeCheck } from '../campaigns/code-check.ts';
import { CodeGuessLimit } from '../campaigns/code-guess-limit.ts';
import { Challenges, type Solution } from './challenges.ts';
import {
  createGatedSaleCache,
  type GatedSale,
  type RoomTerms,
  realSaleId,
  roomSaleOf,
  termsFor,
} from './room-terms.ts';
import { serveByKey } from './serve-by-key.ts';
import { restrictionOf, type SignedPass } from './signed-pass.ts';
import { createSpentCheck, type SpentCheck } from './spent-passes.ts';
import { type PassRequest, WaitingRooms } from './waiting-rooms.ts';

/** One script runs for a few milliseconds at most, as it keeps the orders' own scripts waiting. */
const BUYERS_PER_SCRIPT = 256;

const NO_CAPTCHA = new Refusal('not_found', 'This sale has no captcha.');
const SOLVE_FIRST = new Refusal('challenge_failed', 'Ask for a challenge, and send its challengeId and answer.');
const NOT_SOLVED = new Refusal(
  'challenge_failed',
  'The answer is wrong, late or not the first. Ask for a new challenge.',
);
const [ENDED, NOT_ELIGIBLE, SOLD_OUT] = [new Refusal('ended'), new Refusal('not_eligible'), new Refusal('sold_out')];
const DRAW_ONLY = new Refusal('draw_only');
const stillCounts = throttledLogger('a used pass counts until it is idle');

export type Admission =
  { pass: string; expiresAt: Date } | { position: number; retrySeconds: number; startsAt: Date | undefined };

function hasNothingLeft(sale: Sale): boolean {
  return remainingOf(sale) + returnableOf(sale) === 0;
}

/** Admits the buyers of a gated sale. No promise depends on it: MySQL still decides every order. */
export class AdmissionService {
  readonly rooms: WaitingRooms;
  readonly #clock: Clock;
  readonly #challenges: Challenges;
  readonly #passes: TokenSigner<SignedPass>;
  readonly #checkSpent: SpentCheck;
  readonly #checkCode: CodeCheck;
  readonly #sales: ReadThroughCache<GatedSale>;

  constructor(database: Database, redis: Redis, clock: Clock, signingKey: Buffer, codeGuesses: CodeGuessLimit) {
    this.rooms = new WaitingRooms(redis, signingKey, clock, () => database.use(readClock));
    this.#clock = clock;
    this.#challenges = new Challenges(redis);
    this.#passes = new TokenSigner(signingKey, 'pass');
    this.#checkSpent = createSpentCheck(database);
    this.#checkCode = createCodeCheck(database, codeGuesses);
    this.#sales = createGatedSaleCache(database);
  }

  async challenge(saleId: string, buyer: Buyer): Promise<{ id: string; image: string } | Refusal> {
    const gated = this.#checkSale(await this.#sales.get(saleId), buyer);
    if (gated instanceof Refusal) return gated;
    const { sale, room } = gated;
    if (hasNothingLeft(sale) && !takesEntries(sale)) return SOLD_OUT;
    return sale.gate && room.captcha ? this.#challenges.issue(saleId, buyer.id) : NO_CAPTCHA;
  }

  /** For an entry, which needs the gate's captcha but no place in its waiting room. */
  async checkCaptcha(saleId: string, buyerId: string, solution: Solution | undefined): Promise<Refusal | undefined> {
    const gated = await this.#sales.get(saleId);
    if (!gated || !gated.sale.gate || !gated.room.captcha) return undefined;
    if (!solution) return SOLVE_FIRST;
    return (await this.#challenges.isSolved(saleId, buyerId, solution)) ? undefined : NOT_SOLVED;
  }

  async askForPass(
    saleId: string,
    buyer: Buyer,
    solution: Solution | undefined,
    code: string | undefined,
  ): Promise<Admission | Refusal> {
    const gated = this.#checkSale(await this.#sales.get(saleId), buyer);
    if (gated instanceof Refusal) return gated;
    const { sale, room } = gated;
    if (isDrawPending(sale, this.#clock.now())) return DRAW_ONLY;
    if (hasNothingLeft(sale)) return SOLD_OUT;
    const codeRefusal = takesCodes(sale) && (await this.#checkCode(sale, buyer.id, code));
    if (codeRefusal) return codeRefusal;
    // A client may ask for a pass even if the sale has no gate. The empty scope makes it useless if one is added later.
    if (!sale.gate) {
      const lapsesAt = this.#clock.now() + room.passSeconds * 1000;
      return this.#sign({ scope: '', issuedAt: room.readAt, lapsesAt, buyerId: buyer.id });
    }

    if (room.captcha && solution && !(await this.#challenges.isSolved(saleId, buyer.id, solution))) return NOT_SOLVED;
    const request = { buyerId: buyer.id, mayJoin: !room.captcha || solution !== undefined };
    const own = termsFor(gated, startFor(sale, buyer.claims, code !== undefined));
    if (own === room || this.#clock.now() < room.startsAt) return this.#askRoom(sale, own, request);
    // After the public's start, early access keeps the places that it has, and newcomers queue like everyone else.
    const admission = await this.#askRoom(sale, own, { ...request, mayJoin: false });
    return admission === SOLVE_FIRST ? this.#askRoom(sale, room, request) : admission;
  }

  /** Needs no round trip. Whether the pass opens the sale, has lapsed or is spent is judged with the order. */
  readPass(token: string, buyerId: string): Pass | undefined {
    const pass = this.#passes.verify(token);
    return pass?.buyerId === buyerId ? pass : undefined;
  }

  /** Stops counting the passes that have bought, so that the next buyers are admitted. `sale` is as the transaction of these orders left it. */
  markUsed(sale: Sale, orders: Order[]): void {
    for (let first = 0; first < orders.length; first += BUYERS_PER_SCRIPT) {
      const issuedBy = Date.parse((orders[first] as Order).createdAt);
      const passes = orders.slice(first, first + BUYERS_PER_SCRIPT).map(({ buyerId }) => ({ buyerId, issuedBy }));
      this.rooms
        .updatePasses({ action: 'use', sale: roomSaleOf(sale), mysqlTime: issuedBy + 1, passes })
        .catch(stillCounts);
    }
  }

  async count(saleId: string): Promise<{ waiting: number; passesOut: number } | Refusal> {
    const gated = await this.#sales.get(saleId);
    return gated ? this.rooms.count(gated.room.scope) : NO_SUCH_SALE;
  }

  close(): Promise<void> {
    return this.#challenges.close();
  }

  #checkSale(gated: GatedSale | false, buyer: Buyer): GatedSale | Refusal {
    if (!gated) return NO_SUCH_SALE;
    const { sale } = gated;
    if (stateOf(sale, this.#clock.now()) === 'ended') return ENDED;
    return isEligible(sale, buyer.claims) ? gated : NOT_ELIGIBLE;
  }

  async #askRoom(sale: Sale, room: RoomTerms, request: PassRequest): Promise<Admission | Refusal> {
    const { buyerId } = request;
    const answer = await this.#ask({ room, request });
    if (answer[0] === 'not_joined') return SOLVE_FIRST;
    if (answer[0] === 'wait') {
      const startsAt = sale.earlyAccess.length > 0 ? new Date(room.startsAt) : undefined;
      return { position: answer[1], retrySeconds: answer[2], startsAt };
    }

    const [kind, issuedAt, lapsesAt, countedIn, except, startsAt, hasBought] = answer;
    const pass = { scope: room.scope, issuedAt, lapsesAt, buyerId, ...restrictionOf(realSaleId(countedIn), except) };
    if (kind === 'admitted') return this.#sign(pass);

    const { spent, mysqlTime } = await this.#checkSpent({ pass, hasBought: hasBought === 1, sale });
    const update = { sale: room, mysqlTime, passes: [{ buyerId, issuedBy: issuedAt }] };
    if (spent) {
      await this.rooms.updatePasses({ action: 'spend', ...update });
      return this.#askRoom(sale, room, request);
    }
    if (excludesSale(pass, sale.id) || !isDatedFor(pass, sale, new Date(startsAt), mysqlTime)) {
      return this.#askRoom(sale, room, { ...request, unfitPass: issuedAt });
    }
    if (realSaleId(countedIn) !== sale.id) await this.rooms.updatePasses({ action: 'move', ...update });
    return this.#sign(pass);
  }

  #sign(pass: SignedPass): Admission {
    return { pass: this.#passes.sign(pass), expiresAt: new Date(pass.lapsesAt) };
  }

  readonly #ask = batched(BUYERS_PER_SCRIPT, (asked: { room: RoomTerms; request: PassRequest }[]) =>
    serveByKey(
      asked,
      ({ room }) => room.saleId,
      (group, { room }) =>
        this.rooms.ask(
          room,
          group.map(({ request }) => request),
        ),
    ),
  );
}
