import { z } from 'zod';
import { listActions } from '../../../db/actions.ts';
import { Database } from '../../../db/database.ts';
import { listKeys } from '../../../db/staff-keys.ts';
import { LIMITS } from '../../domain/limits.ts';
import { ROLES } from '../../domain/roles.ts';
import { trimName } from '../../domain/trim-name.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import { type AnyRoute, route } from '../../http/route.ts';
import { createKey, revokeKey } from './keys.ts';
import { actionSchema, keySchema, staffSchema } from './schemas.ts';

const onKeys = { access: 'operator', needs: 'manageKeys' } as const;

export function staffRoutes({ database }: { database: Database }): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/admin/me',
      operationId: 'getCaller',
      access: 'operator',
      needs: 'monitor',
      summary: "Read the name and the role of the caller's key",
      replies: { 200: staffSchema },
      handle: ({ staff }) => staff,
    }),
    route({
      ...onKeys,
      method: 'POST',
      path: '/v1/admin/keys',
      operationId: 'createKey',
      summary: 'Make a key. Its token is shown only in this answer',
      body: fields.object({
        name: fields.text(LIMITS.nameLength).transform(trimName),
        role: fields.oneOf(ROLES),
        expiresAt: fields.timeThat('In the future.').nullable().default(null),
      }),
      replies: { 201: keySchema.extend({ token: z.string() }) },
      refusals: ['already_exists'],
      handle: ({ body, act }) => createKey(database, act, body),
    }),
    route({
      ...onKeys,
      method: 'GET',
      path: '/v1/admin/keys',
      operationId: 'listKeys',
      summary: 'List the keys, without their tokens',
      query: fields.object(fields.paging(fields.id)),
      replies: { 200: listOf(keySchema) },
      handle: ({ query }) => database.use((session) => listKeys(session, query)),
    }),
    route({
      ...onKeys,
      method: 'POST',
      path: '/v1/admin/keys/:id/revoke',
      operationId: 'revokeKey',
      summary: 'Revoke a key. Every instance refuses it within five seconds',
      params: fields.byId,
      replies: { 200: keySchema },
      handle: ({ params, act }) => revokeKey(database, act, params.id),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/actions',
      operationId: 'listActions',
      access: 'operator',
      needs: 'readActions',
      summary: 'List the changes that staff have made',
      query: fields.object({
        target: fields.text(LIMITS.keyLength).optional(),
        actor: fields.text(LIMITS.nameLength).optional(),
        sort: fields.sort,
        ...fields.paging(z.string({ error: "must be an action's id" }).regex(/^\d{1,15}$/)),
      }),
      replies: { 200: listOf(actionSchema) },
      handle: ({ query }) => database.use((session) => listActions(session, query, query)),
    }),
  ];
}
