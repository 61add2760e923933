import type { Context } from 'koa';
import { Refusal, RetryLater } from '../domain/refusal.ts';
import type { Permission, Staff } from '../domain/roles.ts';
import { ADMIN, isAllowed, rolesWith } from '../domain/roles.ts';
import { GuessLimit, type Verdict } from './guess-limit.ts';
import { networkOf } from './network.ts';
import type { RateLimit } from './rate-limit.ts';
import type { Access } from './route.ts';
import { ANONYMOUS, bearerToken, type Caller, NO_TOKEN, type TokenVerifiers } from './token-verifiers.ts';

export interface KnownKey {
  staff: Staff;
  /** MySQL has not been read for so long that the key may have been revoked. */
  isStale: boolean;
}

export interface KeyVerifier {
  /** Gives nothing for a token that is not a good key. It rejects if it cannot tell. */
  find(token: string): KnownKey | undefined | Promise<KnownKey | undefined>;
}

type Identity = Caller | Staff;

/** Says who calls, or why they may not. */
export type Authenticate = (access: Access, ctx: Context, needs: Permission) => Identity | Promise<Identity>;

const OPERATOR: Record<Verdict, Identity> = {
  right: ADMIN,
  wrong: new Refusal(
    'unauthorized',
    'The token is neither ADMIN_TOKEN nor a key, or its key has expired or is revoked.',
  ),
  unchecked: new RetryLater(1),
};
const STALE = new Refusal('unavailable', 'MySQL does not answer, so the key cannot be checked.');

function then<T>(
  value: T | Promise<T>,
  next: (value: T) => Identity | Promise<Identity>,
): Identity | Promise<Identity> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** The status and the metrics matter most while MySQL is down, so a key that is known keeps those. */
function authorise({ staff, isStale }: KnownKey, needs: Permission): Identity {
  if (isStale && needs !== 'monitor') return STALE;
  if (isAllowed(staff.role, needs)) return staff;
  return new Refusal(
    'forbidden',
    `This key's role is ${staff.role}. This needs one of: ${rolesWith(needs).join(', ')}.`,
  );
}

function refusalAfter(seconds: number): Refusal | undefined {
  return seconds > 0 ? new RetryLater(seconds) : undefined;
}

/** A buyer's good token is never judged by its address, so a neighbour's flood locks no buyer out. */
export function createAuthenticate(
  verifiers: TokenVerifiers,
  keys: KeyVerifier,
  limits: { buyers: RateLimit; addresses: RateLimit },
): Authenticate {
  const guesses = new GuessLimit();

  function byAddress(ctx: Context): Refusal | undefined {
    return refusalAfter(limits.addresses.take(networkOf(ctx.ip)));
  }

  function asBuyer(ctx: Context, otherwise: (refusal: Refusal) => Refusal): Identity | Promise<Identity> {
    return then(verifiers.buyer(bearerToken(ctx)), (buyer) =>
      buyer instanceof Refusal ? otherwise(buyer) : (refusalAfter(limits.buyers.take(buyer.id)) ?? buyer),
    );
  }

  function asAdmin(ctx: Context, token: string): Identity | Promise<Identity> {
    const check = {
      address: networkOf(ctx.ip),
      connection: ctx.req.socket,
      isRight: () => verifiers.isOperator(token),
    };
    return then(guesses.check(check), (verdict) => OPERATOR[verdict]);
  }

  const byAccess: Record<Access, (ctx: Context, needs: Permission) => Identity | Promise<Identity>> = {
    probe: () => ANONYMOUS,
    buyer: (ctx) => asBuyer(ctx, (refusal) => byAddress(ctx) ?? refusal),
    // A key is too long to guess, so a good one waits for no guesser.
    operator(ctx, needs) {
      const token = bearerToken(ctx);
      if (!token) return byAddress(ctx) ?? NO_TOKEN;
      return then(keys.find(token), (key) => (key ? authorise(key, needs) : asAdmin(ctx, token)));
    },
    // A token is checked only once the address is over its limit. The operator's does not count: it could be guessed here.
    public(ctx) {
      const refusal = byAddress(ctx);
      return refusal ? asBuyer(ctx, () => refusal) : ANONYMOUS;
    },
  };
  return (access, ctx, needs) => byAccess[access](ctx, needs);
}
