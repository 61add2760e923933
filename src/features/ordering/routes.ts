import type { Context } from 'koa';
import { z } from 'zod';
import type { ShownCart } from '../../domain/cart.ts';
import { isCart, toShownCart } from '../../domain/cart.ts';
import { refuseRepeatedSale } from '../../domain/cart-lines.ts';
import { LIMITS } from '../../domain/limits.ts';
import type { BuyerOrder } from '../../domain/order.ts';
import { toBuyerOrder } from '../../domain/order.ts';
import type { OrderRequest } from '../../domain/order-request.ts';
import { Refusal } from '../../domain/refusal.ts';
import * as fields from '../../http/fields.ts';
import { PLAIN } from '../../http/problem.ts';
import type { AnyRoute, Input } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import type { CountRefusal } from '../../infra/metrics/count-refusals.ts';
import { TIMING } from '../../infra/timing.ts';
import { AdmissionService } from '../waiting-room/admission-service.ts';
import { lineFields } from './line-fields.ts';
import type { OrderingServices, Placed } from './place-order.ts';
import { placeOrder, Queued } from './place-order.ts';
import { cartSchema, orderSchema, pollSchema, queuedSchema } from './schemas.ts';

const RESPOND_ASYNC = /(?:^|,)\s*respond-async\s*(?:[,;]|$)/i;
const NO_SUCH_TICKET = Refusal.missing('ticket');
const TIMED_OUT = new Refusal(
  'overloaded',
  'The request was not served in time. Nothing was taken; try again shortly.',
);

const LINES = `must be a list of 1 to ${LIMITS.cartLines} lines`;
const lines = z
  .array(fields.object({ saleId: fields.id, ...lineFields }), { error: LINES })
  .min(1, LINES)
  .superRefine((all, context) => {
    if (all.length <= LIMITS.cartLines) return;
    context.addIssue({
      code: 'custom',
      path: [LIMITS.cartLines],
      message: `is one line too many, as a cart has at most ${LIMITS.cartLines}`,
    });
  })
  .meta({ maxItems: LIMITS.cartLines, description: 'Different sales, of one campaign and one currency.' });

const extras = {
  pass: z.string({ error: 'must be the text of a pass' }).nullish(),
  code: fields.typedCode,
  metadata: fields.metadata.optional(),
};

const placing = {
  method: 'POST',
  access: 'buyer',
  keyed: 'required',
  headers: { Prefer: '`respond-async` asks for a 202 as soon as the request is queued.' },
  replyHeaders: { 202: ['Location'] },
  refusals: [
    'not_found',
    'sold_out',
    'not_enough_stock',
    'limit_reached',
    'too_many_abandoned',
    'price_changed',
    'not_started',
    'ended',
    'paused',
    'draw_only',
    'pass_required',
    'not_eligible',
    'invalid_code',
    'key_reused',
    'overloaded',
  ],
  fastPath: true,
} satisfies Partial<AnyRoute>;

const notKnownYet = queuedSchema.describe('The outcome is not known yet. Poll the `Location`.');

type PlacedReply = BuyerOrder | ShownCart<BuyerOrder> | Refusal | { status: 'queued' };

function replyTo(ctx: Context, result: Placed, cameAt: number): PlacedReply {
  if (result === 'overloaded' && performance.now() - cameAt > TIMING.request / 2) return TIMED_OUT;
  if (typeof result === 'string') return PLAIN[result];
  if (result instanceof Refusal) return result;
  if (!(result instanceof Queued)) return isCart(result) ? toShownCart(result, toBuyerOrder) : toBuyerOrder(result);
  ctx.status = 202;
  ctx.set('Location', `/v1/tickets/${result.ticket}`);
  return { status: 'queued' };
}

export function orderingRoutes(
  services: OrderingServices & { admission: Pick<AdmissionService, 'readPass'>; countRefusal: CountRefusal },
): AnyRoute[] {
  const { tickets, admission, countRefusal } = services;

  /** An order's request gets an order, and a cart's a cart. */
  function place<Shown extends PlacedReply>(
    { body, key, buyer, ctx }: Input<unknown, unknown, z.output<z.ZodObject<typeof extras>>>,
    wanted: Pick<OrderRequest, 'lines' | 'isCart'>,
  ): Promise<Shown | Refusal | { status: 'queued' }> {
    const client = RESPOND_ASYNC.test(ctx.get('prefer')) ? undefined : ctx.req.socket;
    const request = {
      buyerId: buyer.id,
      claims: buyer.claims,
      key,
      lines: wanted.lines,
      isCart: wanted.isCart,
      metadata: body.metadata ?? null,
      pass: body.pass ? admission.readPass(body.pass, buyer.id) : undefined,
      code: body.code,
    };
    const cameAt = performance.now();
    return placeOrder(services, request, client).then((result) => replyTo(ctx, result, cameAt) as Shown);
  }

  return [
    route({
      ...placing,
      path: '/v1/sales/:id/orders',
      operationId: 'placeOrder',
      summary: 'Place an order',
      params: fields.byId,
      body: fields.object({ ...lineFields, ...extras }),
      replies: { 201: orderSchema, 202: notKnownYet },
      onRefusal({ id }, { code }, byHandler) {
        // The order queue has counted what the handler refuses, unless a rate limit kept it from the queue.
        if (!byHandler || code === 'rate_limited') countRefusal(id, code, false);
      },
      handle(input) {
        const { quantity, expectedPrice } = input.body;
        return place<BuyerOrder>(input, {
          lines: [{ saleId: input.params.id, quantity, expectedPrice }],
          isCart: false,
        });
      },
    }),
    route({
      ...placing,
      path: '/v1/carts',
      operationId: 'placeCart',
      summary: 'Order from several sales of a campaign, all or none. A refusal names the `saleId` at fault',
      body: fields.object({ lines, ...extras }),
      replies: { 201: cartSchema, 202: notKnownYet },
      handle: (input) =>
        refuseRepeatedSale(input.body.lines) ??
        place<ShownCart<BuyerOrder>>(input, { lines: input.body.lines as OrderRequest['lines'], isCart: true }),
    }),
    route({
      method: 'GET',
      path: '/v1/tickets/:ticket',
      operationId: 'pollTicket',
      access: 'buyer',
      summary: 'Poll the request for an order or a cart that was answered 202',
      params: z.object({ ticket: z.string() }),
      replies: { 200: pollSchema },
      handle({ params, buyer }) {
        const ticket = tickets.read(params.ticket);
        return ticket?.buyerId === buyer.id ? tickets.poll(ticket) : NO_SUCH_TICKET;
      },
    }),
  ];
}
