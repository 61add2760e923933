import type { VNode } from 'preact';
import type { PublicSale } from '../../client/index.ts';
import { formatSaleName } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { shop } from './session.ts';

/** Each sale is read once for the whole visit. */
const sales = new Map<string, Promise<PublicSale>>();

function readSale(saleId: string): Promise<PublicSale> {
  // Past the client, which would take this sale's price for one that the buyer has seen.
  const reading = sales.get(saleId) ?? shop.api.readPublic<PublicSale>(`/v1/sales/${saleId}`);
  sales.set(saleId, reading);
  reading.catch(() => sales.delete(saleId));
  return reading;
}

/** The item's name with the sale's options, since the tiers of a concert may all be one item. An order keeps the name that it was made with. */
export function SaleName({ of: { saleId, itemName } }: { of: { saleId: string; itemName?: string } }): VNode {
  const { value: sale } = useLoad(() => readSale(saleId), [saleId]);
  return <a href={`#/sales/${saleId}`}>{formatSaleName(itemName ?? sale?.item.name ?? 'Sale', sale?.options ?? {})}</a>;
}
