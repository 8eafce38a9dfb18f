const MOST_REMEMBERED = 4096;

/** A cache for what neighbouring commits have in common. It starts afresh when full, so it stays small. */
export class Recent<Key, Value> extends Map<Key, Value> {
  override set(key: Key, value: Value): this {
    if (this.size >= MOST_REMEMBERED) this.clear();
    return super.set(key, value);
  }
}

export function remember<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Recent<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      value = compute(key);
      known.set(key, value);
    }
    return value;
  };
}

/** A copy of a piece of a long text. V8 would keep the whole text alive for as long as the piece. */
export const detached = (piece: string): string => ` ${piece}`.slice(1);
