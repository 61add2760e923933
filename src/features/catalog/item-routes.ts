import { z } from 'zod';
import { Database } from '../../../db/database.ts';
import { listItems } from '../../../db/items.ts';
import { LIMITS } from '../../domain/limits.ts';
import { Refusal } from '../../domain/refusal.ts';
import { trimName } from '../../domain/trim-name.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { changeItem, createItem, findItem, restockItem } from './items.ts';
import { itemSchema } from './schemas.ts';

const bySku = z.object({ sku: fields.sku });
const name = fields.text(LIMITS.nameLength);
const description = fields.paragraphs(LIMITS.descriptionLength).nullable();
const imageUrl = fields.webAddress.nullable();
const listPrice = fields.money
  .describe("In minor units of the currency of the item's first sale. A sale's own list price is shown instead.")
  .nullable();

export function itemRoutes({ database }: { database: Database }): AnyRoute[] {
  return [
    route({
      method: 'POST',
      path: '/v1/admin/items',
      operationId: 'createItem',
      access: 'operator',
      needs: 'manage',
      summary: 'Create an item',
      body: fields.object({
        sku: fields.newSku,
        name,
        stock: fields.wholeNumber(0, LIMITS.stock),
        description: description.default(null),
        imageUrl: imageUrl.default(null),
        listPrice: listPrice.default(null),
      }),
      keyed: 'optional',
      replies: { 201: itemSchema },
      refusals: ['already_exists', 'key_reused'],
      handle: ({ body, key, act }) => createItem(database, act, body, key),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/items',
      operationId: 'listItems',
      access: 'operator',
      needs: 'read',
      summary: 'List the items',
      query: fields.object(fields.paging(fields.sku)),
      replies: { 200: listOf(itemSchema) },
      handle: ({ query }) => database.use((session) => listItems(session, query)),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/items/:sku',
      operationId: 'getItem',
      access: 'operator',
      needs: 'read',
      summary: 'Read an item',
      params: bySku,
      replies: { 200: itemSchema },
      handle: ({ params }) => findItem(database, params.sku),
    }),
    route({
      method: 'PATCH',
      path: '/v1/admin/items/:sku',
      operationId: 'changeItem',
      access: 'operator',
      needs: 'manage',
      summary: "Change an item's details, never its stock or its `sku`",
      params: bySku,
      body: fields.patchOf({ sku: fields.sku, name, description, imageUrl, listPrice }, ['supplied', 'stock', 'sold']),
      replies: { 200: itemSchema },
      handle({ params, act, body: { sku = params.sku, ...changes } }) {
        if (trimName(sku) !== trimName(params.sku)) {
          return Refusal.invalid({ field: 'sku', message: 'cannot change; make a new item' });
        }
        return changeItem(database, act, params.sku, changes);
      },
    }),
    route({
      method: 'POST',
      path: '/v1/admin/items/:sku/restock',
      operationId: 'restockItem',
      access: 'operator',
      needs: 'restockItems',
      summary: "Add units to an item's supply, or take some away",
      params: bySku,
      body: fields.restock,
      keyed: 'required',
      replies: { 200: itemSchema },
      refusals: ['not_enough_stock', 'key_reused'],
      handle: ({ params, body, key, act }) => restockItem(database, act, params.sku, body.quantity, key),
    }),
  ];
}
