import ipaddr from 'ipaddr.js';
import type { Context } from 'koa';
import { Refusal, RetryLater } from '../common/refusal.ts';
import type { RateLimit } from '../gate/rate-limit.ts';
import type { Caller, Guards } from './auth.ts';
import type { Access } from './route.ts';

const PLAIN_IPV4 = /^[\d.]{7,15}$/;
/** Some proxies write the client's port too. */
const WITH_PORT = /^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/;

/** Says who calls, or why they may not. */
export type Door = (access: Access, ctx: Context) => Caller | Promise<Caller>;

/** One household gets a whole /64 of IPv6, so that is one caller. */
function networkOf(address: string): string {
  if (PLAIN_IPV4.test(address)) return address;
  const bare = address.replace(WITH_PORT, '$1$2');
  if (!ipaddr.isValid(bare)) return 'unknown';
  const parsed = ipaddr.process(bare);
  return parsed instanceof ipaddr.IPv6 ? parsed.parts.slice(0, 4).join(':') : parsed.toString();
}

function then(caller: Caller | Promise<Caller>, next: (caller: Caller) => Caller): Caller | Promise<Caller> {
  return caller instanceof Promise ? caller.then(next) : next(caller);
}

function refusalAfter(seconds: number): Refusal | undefined {
  return seconds > 0 ? new RetryLater(seconds) : undefined;
}

/** A good token is never judged by its address, so a neighbour's flood locks nobody out. */
export function createDoor(guards: Guards, limits: { buyers: RateLimit; addresses: RateLimit }): Door {
  function byAddress(ctx: Context): Refusal | undefined {
    return refusalAfter(limits.addresses.take(networkOf(ctx.ip)));
  }

  return (access, ctx) => {
    const { authorization } = ctx.req.headers;
    const caller = guards[access](authorization);
    if (access === 'probe') return caller;
    if (access !== 'public') {
      return then(caller, (known) => {
        if (known instanceof Refusal) return byAddress(ctx) ?? known;
        return access === 'buyer' ? (refusalAfter(limits.buyers.take(known.id)) ?? known) : known;
      });
    }
    // A public route needs no token, so one is checked only once its address is over the limit.
    const refusal = byAddress(ctx);
    if (!refusal || !(guards.operator(authorization) instanceof Refusal)) return caller;
    return then(guards.buyer(authorization), (buyer) =>
      buyer instanceof Refusal ? refusal : (refusalAfter(limits.buyers.take(buyer.id)) ?? buyer),
    );
  };
}
