import leven from "leven";

const MAX_NEAR_NAMES = 5;

/** The names that `wanted` may be a slip for, closest first. */
export function nearNames(wanted: string, names: readonly string[]): string[] {
  const typed = wanted.toLowerCase();
  const allowed = Math.max(2, Math.floor(typed.length / 4));
  const distanceTo = (name: string) => (name.includes(typed) ? 0 : leven(typed, name));
  return names
    .map((name) => ({ name, distance: distanceTo(name.toLowerCase()) }))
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
