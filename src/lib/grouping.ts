// Grouping items by a key, and caching the results of a function.

/** Node 20 has no `Map.groupBy`. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** An item from the largest group; the later one in a tie. */
export function mostCommon<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): Item | undefined {
  const groups = [...groupBy(items.toReversed(), keyOf).values()];
  return groups.sort((a, b) => b.length - a.length)[0]?.[0];
}

/** Looks up one group, and sorts the items into groups only when first asked. */
export function groupOnDemand<Item, Key>(
  items: readonly Item[],
  keyOf: (item: Item) => Key,
): (key: Key) => Item[] | undefined {
  let groups: Map<Key, Item[]> | undefined;
  return (key) => {
    groups ??= groupBy(items, keyOf);
    return groups.get(key);
  };
}

/** Caches a function's result for each key. */
export function memoize<Result, Key = string>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new Map<Key, Result>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined || results.has(key)) return known as Result;
    const result = compute(key);
    results.set(key, result);
    return result;
  };
}

/** Makes a value when it is first needed. A pattern with Unicode classes takes half a millisecond of a hook's start. */
export const once = <Value>(make: () => Value): (() => Value) => memoize<Value, void>(make);
