import type { VNode } from 'preact';
import type { Order, PublicSale } from '../../client/index.ts';
import { formatSaleName } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { shop } from './session.ts';

/** Each sale's options are read once for the whole visit. */
const optionsBySale = new Map<string, Promise<PublicSale['options']>>();

function readOptions(saleId: string): Promise<PublicSale['options']> {
  // Past the client, which would take this sale's price for one that the buyer has seen.
  const reading =
    optionsBySale.get(saleId) ?? shop.api.readPublic<PublicSale>(`/v1/sales/${saleId}`).then(({ options }) => options);
  optionsBySale.set(saleId, reading);
  reading.catch(() => optionsBySale.delete(saleId));
  return reading;
}

/** The item's name with the sale's options, since the tiers of a concert may all be one item. */
export function SaleName({ order: { saleId, itemName } }: { order: Order }): VNode {
  const { value: options = {} } = useLoad(() => readOptions(saleId), [saleId]);
  return <a href={`#/sales/${saleId}`}>{formatSaleName(itemName, options)}</a>;
}
