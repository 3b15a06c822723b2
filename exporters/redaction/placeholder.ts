/** A name is at most this long, so that a search for the end of a placeholder is bounded. */
const MAX_NAME_LENGTH = 128;
const START = "__REDACTED_";
/** A tag has no digit and no vowel, so that nothing takes it for a number, a key or a word. */
export const TAG_LETTERS = "bcdfghjklmnpqrst";
export const TAG_LENGTH = 14;
/** Follows the placeholder of an e-mail address, so that it still passes for one. */
export const MAIL_DOMAIN = "redacted.invalid";
const ANY = new RegExp(
  `${START}([A-Za-z0-9]\\w{0,${MAX_NAME_LENGTH - 1}}?)(?:_([${TAG_LETTERS}]{${TAG_LENGTH}}))?__(?:(?:@|%40)${MAIL_DOMAIN})?`,
  "g",
);

/** `tag` tells one value from another. A placeholder with none stands for whatever the variable of its name holds. */
export type PlaceholderAt = { name: string; tag?: string; start: number; end: number };

/**
 * Needs no escaping in a URL, a header or JSON. Punctuation and doubled underscores in `name` become one underscore, or a
 * reader could not tell where the placeholder ends.
 */
export function placeholder(name: string): string {
  const words = name.slice(0, MAX_NAME_LENGTH).match(/[A-Za-z0-9]+/g) ?? ["VALUE"];
  return `${START}${words.join("_")}__`;
}

export function taggedPlaceholder(name: string, tag: string): string {
  return `${placeholder(name).slice(0, -1)}${tag}__`;
}

/** The names of the placeholders in `text`, each once, in order of first appearance. */
export function placeholdersIn(text: string): string[] {
  return [...new Set(locatePlaceholders(text).map(({ name }) => name))];
}

export function locatePlaceholders(text: string): PlaceholderAt[] {
  if (!text.includes(START)) return [];
  return [...text.matchAll(ANY)].map(({ 0: whole, 1: name = "", 2: tag, index: start }) => ({
    name,
    tag,
    start,
    end: start + whole.length,
  }));
}

export function isPlaceholder(text: string): boolean {
  return text.startsWith(START) && locatePlaceholders(text)[0]?.end === text.length;
}

export function withoutTags(text: string): string {
  return text.includes(START)
    ? text.replace(ANY, (whole, _, tag) => (tag ? whole.replace(`_${tag}`, "") : whole))
    : text;
}
