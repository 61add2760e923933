import { v4 } from 'uuid';
import type { Order } from './order.ts';
import { Refusal } from './refusal.ts';

const ALIAS = /^erased:[0-9a-f-]{36}$/;

/** The fields of an order that may say something of its buyer, and that events and actions keep copies of. */
export const PERSONAL_FIELDS = ['shipping', 'shopMetadata'] as const;

/** It takes the place of an erased buyer's id. It is random, so it leads back to nobody. */
export function newAlias(): string {
  return `erased:${v4()}`;
}

export function isErased({ buyerId }: Pick<Order, 'buyerId'>): boolean {
  return ALIAS.test(buyerId);
}

export function hasPersonalFields(fields: Record<string, unknown> | null | undefined): boolean {
  return PERSONAL_FIELDS.some((field) => fields?.[field] !== undefined);
}

export function withoutPersonalFields<Fields extends object | null>(fields: Fields): Fields {
  const isKept = ([field]: [string, unknown]): boolean => !(PERSONAL_FIELDS as readonly string[]).includes(field);
  return fields && (Object.fromEntries(Object.entries(fields).filter(isKept)) as Fields);
}

/** The shop still needs a buyer to whom it owes goods or money, or from whom it expects money. */
export function refuseErasure(orders: Order[], owedOrderIds: string[]): Refusal | undefined {
  const open = orders.find(({ status }) => status === 'unpaid' || status === 'paid');
  if (open) {
    const advice = open.status === 'paid' ? 'Ship it or cancel it first.' : 'Cancel it, or wait until it has ended.';
    return new Refusal('wrong_status', `Order ${open.id} is ${open.status}. ${advice}`);
  }
  const [owed] = owedOrderIds;
  return owed ? new Refusal('wrong_status', `A refund for order ${owed} has not been paid back yet.`) : undefined;
}
