export function addTo<Key, Value>(groups: Map<Key, Value[]>, key: Key, value: Value): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Value>(values: Iterable<Value>, keyOf: (value: Value) => Key): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) addTo(groups, keyOf(value), value);
  return groups;
}

/** Call it after each addition, to bound a map or set in a process that runs for weeks. */
export function dropOldestPast<Key>(limit: number, entries: Map<Key, unknown> | Set<Key>): void {
  if (entries.size > limit) entries.delete(entries.keys().next().value as Key);
}
