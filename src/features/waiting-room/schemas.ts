import { z } from 'zod';
import { count, id, time } from '../../http/reply-fields.ts';

export const challengeSchema = z
  .object({ id, image: z.string().describe('A PNG, as a data URL.') })
  .meta({ id: 'Challenge' });

export const passSchema = z.object({ pass: z.string(), expiresAt: time }).meta({ id: 'Pass' });

export const placeSchema = z
  .object({
    position: count,
    startsAt: time.optional().describe("This buyer's own start, in a sale with early access."),
  })
  .describe('Ask again after `Retry-After` seconds.')
  .meta({ id: 'Place' });

export const waitingRoomSchema = z.object({ waiting: count, passesOut: count }).meta({ id: 'WaitingRoom' });
