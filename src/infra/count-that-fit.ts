/** How many of the first `items` fit into `most`, by their `sizeOf`. One that is too large by itself goes alone. */
export function countThatFit<Item>(items: readonly Item[], most: number, sizeOf: (item: Item) => number): number {
  let size = 0;
  const tooMany = items.findIndex((item) => (size += sizeOf(item)) > most);
  return tooMany < 0 ? items.length : Math.max(1, tooMany);
}
