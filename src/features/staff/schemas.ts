import { z } from 'zod';
import { ROLES } from '../../domain/roles.ts';
import { id, time } from '../../http/reply-fields.ts';

export const staffSchema = z.object({ name: z.string(), role: z.enum(ROLES) }).meta({ id: 'Staff' });

export const keySchema = staffSchema
  .extend({ id, createdAt: time, expiresAt: time.nullable(), revokedAt: time.nullable() })
  .meta({ id: 'Key' });

const changedFields = z.record(z.string(), z.unknown());

export const actionSchema = z
  .object({
    id: z.string(),
    at: time,
    actor: z.string().describe("The key's name, or `ADMIN_TOKEN`."),
    action: z.string().describe('The `operationId` of the request.'),
    target: z.string().describe('An id, a SKU or the name of a campaign.'),
    before: changedFields.nullable().describe('The fields that changed, as they were. Null for something new.'),
    after: changedFields,
  })
  .meta({ id: 'Action' });
