import { z } from 'zod';
import { recordActions } from '../../../db/actions.ts';
import { Database } from '../../../db/database.ts';
import { listFailingWebhooks, retryFailed } from '../../../db/webhook-deliveries.ts';
import { resumeWebhooks } from '../../../db/webhook-pause.ts';
import { changeOf } from '../../domain/action.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { readFeed } from './feed.ts';
import { eventSchema, failingWebhookSchema } from './schemas.ts';

const RETRIED_AT_ONCE = 50_000;

const byEvent = fields.object(fields.paging(z.string({ error: "must be an event's id" }).regex(/^\d{1,15}$/)));

export function eventRoutes({ database }: { database: Database }): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/admin/events',
      operationId: 'listEvents',
      access: 'operator',
      needs: 'read',
      summary: 'Read the event feed. `next` is given even at its end, and an `after` past that is refused',
      query: byEvent,
      replies: { 200: z.object({ data: z.array(eventSchema), next: z.string() }) },
      handle: ({ query }) => readFeed(database, query.after ? Number(query.after) : undefined, query.limit),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/failing-webhooks',
      operationId: 'listFailingWebhooks',
      access: 'operator',
      needs: 'read',
      summary: 'List the events that the receiver has not accepted',
      query: byEvent,
      replies: { 200: listOf(failingWebhookSchema) },
      handle: ({ query }) => database.use((session) => listFailingWebhooks(session, query)),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/failing-webhooks/retry',
      operationId: 'retryFailingWebhooks',
      access: 'operator',
      needs: 'manage',
      summary: `Send up to ${RETRIED_AT_ONCE} failing webhooks again now, those that were given up included`,
      replies: { 200: z.object({ retried: z.int() }) },
      handle: ({ act }) =>
        database.transaction(async (session) => {
          const retried = await retryFailed(session, RETRIED_AT_ONCE);
          await recordActions(session, changeOf(act, 'webhooks', { retried: 0 }, { retried }));
          return { retried };
        }),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/webhooks/resume',
      operationId: 'resumeWebhooks',
      access: 'operator',
      needs: 'manage',
      summary: 'Go on sending webhooks after the receiver has paused them with a 410',
      replies: { 200: z.object({ wasPaused: z.boolean() }) },
      handle: ({ act }) =>
        database.transaction(async (session) => {
          const wasPaused = await resumeWebhooks(session);
          await recordActions(session, changeOf(act, 'webhooks', { paused: wasPaused }, { paused: false }));
          return { wasPaused };
        }),
    }),
  ];
}
