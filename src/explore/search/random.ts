export type Random = () => number;

/** Numbers from 0 up to 1, the same for the same seeds: a counter through MurmurHash3's final mix. */
export function seededRandom(...seeds: number[]): Random {
  let state = seeds.reduce((mixed, seed) => mix(mixed + seed + 1), 0);
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    return mix(state) / 2 ** 32;
  };
}

function mix(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (second ^ (second >>> 16)) >>> 0;
}

/** A random order in which an item comes first with a chance in proportion to its weight. */
export function shuffled<T>(items: readonly T[], random: Random, weightOf: (item: T) => number = () => 1): T[] {
  return items
    .map((item) => ({ item, wait: -Math.log(1 - random()) / weightOf(item) }))
    .sort((a, b) => a.wait - b.wait)
    .map(({ item }) => item);
}
