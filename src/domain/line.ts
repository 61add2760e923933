// A line is the order in which waiting entries get units. Sales that share a capacity have one line.
//
// Its places are whole numbers with no gaps. An entry of a waiting list takes the next place at the back. A draw takes
// a range at the front, since its units were kept for it. A place is never moved or used again, so an entry's position
// is its distance from the front less the departures ahead of it. Those are summed in a Fenwick tree, which makes
// reading a position, and noting a departure, cost at most 31 rows wherever the entry stands.

import { v5 } from 'uuid';
import { addTo } from './maps.ts';
import type { Sale } from './sale.ts';

const END = 2 ** 31;
/** It leaves as much room at the front as at the back. */
const MIDDLE = END / 2;

export interface Line {
  id: string;
  firstPlace: number;
  lastPlace: number;
  /** The places whose entries no longer wait. */
  departures: number;
}

export function sharesCapacity({ shared }: Pick<Sale, 'shared'>): boolean {
  return shared !== null && shared.capacity !== null;
}

export function campaignLineId(name: string): string {
  return v5(`urn:doorbuster:campaign:${name}`, v5.URL);
}

export function lineIdOf(sale: Pick<Sale, 'id' | 'campaign' | 'shared'>): string {
  return sharesCapacity(sale) ? campaignLineId(sale.campaign as string) : sale.id;
}

export function emptyLine(id: string): Line {
  return { id, firstPlace: MIDDLE + 1, lastPlace: MIDDLE, departures: 0 };
}

export function lengthOf({ firstPlace, lastPlace, departures }: Line): number {
  return lastPlace - firstPlace + 1 - departures;
}

/** The nodes of the tree whose sum is the departures ahead of this place. */
export function nodesAhead(place: number): number[] {
  const nodes = [];
  for (let node = place - 1; node > 0; node -= node & -node) nodes.push(node);
  return nodes;
}

/** What to add to each node of the tree when the entries in these places leave. */
export function countDepartures(places: readonly number[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const place of places) {
    for (let node = place; node < END; node += node & -node) addTo(counts, node, 1);
  }
  return counts;
}

/** From 1. `tree` has at least the nodes ahead of the place. One that is missing counts as 0. */
export function positionOf(place: number, { firstPlace }: Line, tree: ReadonlyMap<number, number>): number {
  return nodesAhead(place).reduce((position, node) => position - (tree.get(node) ?? 0), place - firstPlace + 1);
}
