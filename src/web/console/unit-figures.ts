import { formatCount } from '../shared/format.ts';
import type { Campaign, Sale } from './admin.ts';

/** The first figures on the page of a sale or a campaign. */
export function unitFigures({ remaining, claimed, unpaid }: Sale | Campaign): [string, string][] {
  return [
    ['Units left', formatCount(remaining)],
    ['Units sold', formatCount(claimed)],
    ['Of those, unpaid', formatCount(unpaid)],
  ];
}
