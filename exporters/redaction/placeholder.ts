/** A name is at most this long, so that a search for the end of a placeholder is bounded. */
const MAX_NAME_LENGTH = 128;
const START = "__REDACTED_";
const ANY = new RegExp(`${START}([A-Za-z0-9]\\w{0,${MAX_NAME_LENGTH - 1}}?)__`, "g");
const WHOLE = new RegExp(`^${START}[A-Za-z0-9]+(?:_[A-Za-z0-9]+)*__$`);

export type PlaceholderAt = { name: string; start: number; end: number };

/**
 * Needs no escaping in a URL, a header or JSON, and says nothing about the value that it stands for. Punctuation and
 * doubled underscores in `name` become one underscore, or a reader could not tell where the placeholder ends.
 */
export function placeholder(name: string): string {
  const words = name.slice(0, MAX_NAME_LENGTH).match(/[A-Za-z0-9]+/g) ?? ["VALUE"];
  return `${START}${words.join("_")}__`;
}

/** The names of the placeholders in `text`, each once, in order of first appearance. */
export function placeholdersIn(text: string): string[] {
  return [...new Set(locatePlaceholders(text).map(({ name }) => name))];
}

export function locatePlaceholders(text: string): PlaceholderAt[] {
  if (!text.includes(START)) return [];
  const matches = [...text.matchAll(ANY)];
  return matches.map(({ 0: whole, 1: name = "", index: start }) => ({ name, start, end: start + whole.length }));
}

export function isPlaceholder(text: string): boolean {
  return text.length <= START.length + MAX_NAME_LENGTH + 2 && WHOLE.test(text);
}
