/** A name is at most this long, so that a search for the end of a placeholder is bounded. */
const MAX_NAME_LENGTH = 128;

export const PLACEHOLDER_START = "__REDACTED_";
export const PLACEHOLDER_SOURCE = `${PLACEHOLDER_START}(\\w{1,${MAX_NAME_LENGTH}}?)__`;

/** Needs no escaping in a URL, a header or JSON, and says nothing about the value that it stands for. */
export function placeholder(name: string): string {
  return `${PLACEHOLDER_START}${name}__`;
}

/** The names of the placeholders in `text`, each once, in order of first appearance. */
export function placeholdersIn(text: string): string[] {
  const names = new Set<string>();
  for (const match of text.matchAll(new RegExp(PLACEHOLDER_SOURCE, "g"))) names.add(match[1] as string);
  return [...names];
}
