const MAX_NEAR_NAMES = 5;

/** The names that `wanted` may be a slip for, closest first. */
export function nearNames(wanted: string, names: readonly string[]): string[] {
  const typed = wanted.toLowerCase();
  const allowed = Math.max(2, Math.floor(typed.length / 4));
  return names
    .map((name) => ({
      name,
      distance: name.toLowerCase().includes(typed) ? 0 : editDistance(typed, name.toLowerCase()),
    }))
    .filter(({ distance }) => distance <= allowed)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MAX_NEAR_NAMES)
    .map(({ name }) => name);
}

/** Candidates for an error message, one on each line. */
export function candidateList(candidates: readonly string[], limit = 10): string {
  const more = candidates.length > limit ? [`and ${candidates.length - limit} more`] : [];
  return [...candidates.slice(0, limit), ...more].map((line) => `\n  ${line}`).join("");
}

function editDistance(from: string, to: string): number {
  let previous = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let row = 0; row < from.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = (previous[column] as number) + (from[row] === to[column] ? 0 : 1);
      current.push(Math.min(replaced, (previous[column + 1] as number) + 1, (current[column] as number) + 1));
    }
    previous = current;
  }
  return previous[to.length] as number;
}
