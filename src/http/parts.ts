import type { Redis } from 'ioredis';
import type { Pipeline } from '../../producers/pipeline.ts';
import type { Settings } from '../config/settings.ts';
import type { Gatekeeper } from '../gate/gatekeeper.ts';
import type { RateLimit } from '../gate/rate-limit.ts';
import type { OrderDesk } from '../intake/order-desk.ts';
import type { Tickets } from '../intake/tickets.ts';
import type { TakeStep } from '../life-cycle/take-steps.ts';
import type { ShopWindow } from '../sales/shop-window.ts';
import { routesOn } from './route.ts';

/** What the API's handlers work with. */
export interface Parts extends Pipeline {
  settings: Settings;
  redis: Redis;
  desk: OrderDesk;
  tickets: Tickets;
  gatekeeper: Gatekeeper;
  rateLimits: { buyers: RateLimit; addresses: RateLimit };
  takeStep: TakeStep;
  shopWindow: ShopWindow;
}

export const route = routesOn<Parts>();
