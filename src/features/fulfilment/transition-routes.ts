import type { BuyerOrder, OperatorOrder } from '../../domain/order.ts';
import { ORDER_STATUSES, toBuyerOrder, toOperatorOrder } from '../../domain/order.ts';
import { Refusal, unlessRefused } from '../../domain/refusal.ts';
import type { Action } from '../../domain/transitions.ts';
import * as fields from '../../http/fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { operatorOrderSchema, orderSchema } from '../ordering/schemas.ts';
import type { ApplyTransition } from './apply-transitions.ts';
import { shipping } from './shipping-fields.ts';
import { extension, metadata, paymentNotice, toPayAction } from './transition-fields.ts';

const onOrder = { method: 'POST', params: fields.byId, replies: { 200: operatorOrderSchema } } as const;
const onOwnOrder = { ...onOrder, replies: { 200: orderSchema } } as const;

export function transitionRoutes({ applyTransition }: { applyTransition: ApplyTransition }): AnyRoute[] {
  const asOperator = (command: Action & { orderId: string }): Promise<OperatorOrder | Refusal> =>
    applyTransition(command).then((result) => unlessRefused(result, toOperatorOrder));
  const asBuyer = (command: Action & { orderId: string }): Promise<BuyerOrder | Refusal> =>
    applyTransition(command).then((result) => unlessRefused(result, toBuyerOrder));

  return [
    route({
      ...onOrder,
      path: '/v1/admin/orders/:id/pay',
      operationId: 'payOrder',
      access: 'operator',
      needs: 'recordPayments',
      summary: 'Record a payment. One that cannot be used is recorded as due for refund, or as unmatched',
      body: paymentNotice,
      refusals: ['wrong_amount', 'refund_due', 'payment_reused', 'wrong_status'],
      handle: ({ params, body, act }) => asOperator({ act, ...toPayAction(body), orderId: params.id }),
    }),
    route({
      ...onOrder,
      path: '/v1/admin/orders/:id/extend',
      operationId: 'extendOrder',
      access: 'operator',
      needs: 'serveOrders',
      summary: 'Give an unpaid order longer. The time to pay is never shortened',
      body: extension,
      refusals: ['wrong_status'],
      handle: ({ params, body, act }) => asOperator({ act, transition: 'extend', orderId: params.id, ...body }),
    }),
    route({
      ...onOrder,
      path: '/v1/admin/orders/:id/ship',
      operationId: 'shipOrder',
      access: 'operator',
      needs: 'ship',
      summary: 'Mark a paid order as shipped',
      body: fields.object({ metadata, shipping }),
      refusals: ['wrong_status'],
      handle: ({ params, body, act }) => asOperator({ act, transition: 'ship', orderId: params.id, ...body }),
    }),
    route({
      ...onOrder,
      path: '/v1/admin/orders/:id/cancel',
      operationId: 'cancelOrder',
      access: 'operator',
      needs: 'serveOrders',
      summary: 'Cancel an unpaid order, or a paid one, whose money is then due for refund',
      body: fields.object({
        metadata,
        expectedStatus: fields
          .oneOf(ORDER_STATUSES)
          .optional()
          .describe('An order that has another status is refused.'),
      }),
      refusals: ['wrong_status'],
      handle: ({ params, body, act }) =>
        asOperator({ act, transition: 'cancelAsOperator', orderId: params.id, ...body }),
    }),
    route({
      ...onOrder,
      method: 'PATCH',
      path: '/v1/admin/orders/:id',
      operationId: 'changeOrder',
      access: 'operator',
      needs: 'ship',
      summary: "Change an order's shipping details or its `shopMetadata`, in any status",
      body: fields.object({ shipping, shopMetadata: metadata }),
      handle: ({ params, body, act }) =>
        asOperator({
          act,
          transition: 'update',
          orderId: params.id,
          shipping: body.shipping,
          metadata: body.shopMetadata,
        }),
    }),
    route({
      ...onOwnOrder,
      path: '/v1/orders/:id/cancel',
      operationId: 'cancelMyOrder',
      access: 'buyer',
      summary: "Cancel one of the caller's unpaid orders",
      refusals: ['wrong_status'],
      handle: ({ params, buyer }) => asBuyer({ transition: 'cancelAsBuyer', orderId: params.id, buyerId: buyer.id }),
    }),
    route({
      ...onOwnOrder,
      path: '/v1/orders/:id/receive',
      operationId: 'receiveMyOrder',
      access: 'buyer',
      summary: 'Confirm that a shipped order has arrived',
      refusals: ['wrong_status'],
      handle: ({ params, buyer }) => asBuyer({ transition: 'receive', orderId: params.id, buyerId: buyer.id }),
    }),
  ];
}
