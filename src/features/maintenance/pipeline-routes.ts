import { z } from 'zod';
import { Database } from '../../../db/database.ts';
import { listStockLogs } from '../../../db/stock-logs.ts';
import { listUnreadableMessages } from '../../../db/unreadable-messages.ts';
import { Refusal } from '../../domain/refusal.ts';
import { NO_SUCH_SALE } from '../../domain/sale.ts';
import { STOCK_LOG_STATUSES } from '../../domain/stock-log.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { STATS_SECONDS } from '../../infra/metrics/live-stats.ts';
import type { Settings } from '../../infra/settings.ts';
import { findSale } from '../catalog/sales.ts';
import { audit } from './audit.ts';
import { SaleStatsReader } from './sale-stats.ts';
import { auditSchema, pulseSchema, stockLogSchema, unreadableMessageSchema } from './schemas.ts';

export function pipelineRoutes({
  database,
  settings,
  saleStats,
}: {
  database: Database;
  settings: Settings;
  saleStats: SaleStatsReader;
}): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/admin/sales/:id/audit',
      operationId: 'auditSale',
      access: 'operator',
      needs: 'read',
      summary: "Check a sale's rows against the promises",
      params: fields.byId,
      replies: { 200: auditSchema },
      handle: async ({ params }) => (await audit(database, params.id, settings.SWEEP_AFTER_SECONDS)) ?? NO_SUCH_SALE,
    }),
    route({
      method: 'GET',
      path: '/v1/admin/sales/:id/pulse',
      operationId: 'getPulse',
      access: 'operator',
      needs: 'read',
      summary: `A sale's last ${STATS_SECONDS} seconds over all instances, and its stock logs by status`,
      params: fields.byId,
      replies: { 200: pulseSchema },
      async handle({ params }) {
        const sale = await findSale(database, params.id);
        return sale instanceof Refusal ? sale : saleStats.read(sale.id);
      },
    }),
    route({
      method: 'GET',
      path: '/v1/admin/stock-logs',
      operationId: 'listStockLogs',
      access: 'operator',
      needs: 'read',
      summary: 'List stock logs, with who has decided and applied each',
      query: fields.object({
        saleId: fields.id.optional(),
        status: fields.oneOf(STOCK_LOG_STATUSES).optional(),
        ...fields.paging(fields.id),
      }),
      replies: { 200: listOf(stockLogSchema) },
      handle: ({ query }) => database.use((session) => listStockLogs(session, query, query)),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/unreadable-messages',
      operationId: 'listUnreadableMessages',
      access: 'operator',
      needs: 'read',
      summary: 'List the messages that the consumers could not read',
      query: fields.object(fields.paging(z.string({ error: "must be the last page's next" }).regex(/^[0-9a-f]{64}$/))),
      replies: { 200: listOf(unreadableMessageSchema) },
      handle: ({ query }) => database.use((session) => listUnreadableMessages(session, query)),
    }),
  ];
}
