/** Personal data that a user can ask to have redacted. */
import type { Match } from "./edits.js";

/** Not inside a word, a decimal number or an id with dashes. An escape in a URL ends in a letter or a digit. */
const BEFORE = String.raw`(?:(?<=%[\dA-F]{2})|(?<![\w%+]|\d[.,:]|\w-))`;
const AFTER = String.raw`(?![\w@]|[.,:]\d|-\w)`;
const GAP = "(?:[ \u00a0.+-]|%20)";

const digitsOf = (text: string) => text.replace(/%[\dA-F]{2}|\D/gi, "");
const compact = (text: string) => text.replace(/%20|\W/g, "").toUpperCase();

interface Preset {
  source: string;
  /** The form in which two spellings of one value are equal. Nothing when the text is no such value. */
  identity(text: string): string | undefined;
}

const PRESETS: Record<string, Preset> = {
  email: {
    source: String.raw`(?:(?<=%(?!2B|40)[\dA-F]{2})|(?<![\p{L}\p{N}_.+%-]))[\p{L}\p{N}_](?:[\p{L}\p{N}_.+'-]|%2B){0,63}(?:@|%40)(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}`,
    identity: (text) => (/@\dx\.\w+$/.test(text) ? undefined : text.toLowerCase()),
  },
  iban: {
    source: String.raw`${BEFORE}[A-Z]{2}\d\d(?:${GAP}?[A-Z\d]{4}){2,7}(?:${GAP}?[A-Z\d]{1,3})?(?!\w)`,
    identity: (text) => (isIban(compact(text)) ? compact(text) : undefined),
  },
  card: {
    source: String.raw`${BEFORE}[2-6]\d{3}(?:(?:${GAP}?\d{4}){3}(?:${GAP}?\d{3})?|${GAP}?\d{6}${GAP}?\d{4,5})${AFTER}`,
    identity: (text) => (passesLuhn(digitsOf(text)) ? digitsOf(text) : undefined),
  },
  phone: {
    source: `${BEFORE}(?:${[
      String.raw`(?:\+|%2B)[1-9](?:${GAP}?(?:\(\d{1,4}\)|\d)){6,14}`,
      String.raw`(?:1${GAP})?(?:\([2-9]\d\d\)${GAP}?|[2-9]\d\d${GAP}?)\d{3}${GAP}?\d{4}`,
      String.raw`(?!\d\d[.-]\d\d[.-]\d{4})\(?0\d{1,4}\)?(?:${GAP}?\d){7,11}`,
    ].join("|")})${AFTER}`,
    identity: (text) => (digitsOf(text).length >= 8 ? digitsOf(text) : undefined),
  },
};

export const PRESET_NAMES = Object.keys(PRESETS);

export type PersonalData = Match & { identity: string };

/** Gives a function that finds these kinds of data. Its matches may overlap. */
export function presetFinder(names: string[]): (text: string) => PersonalData[] {
  const chosen = Object.entries(PRESETS).flatMap(([name, { source, identity }]) =>
    names.includes(name) ? { name: name.toUpperCase(), pattern: new RegExp(source, "gu"), identity } : [],
  );
  return (text) =>
    chosen.flatMap(({ name, pattern, identity }) =>
      [...text.matchAll(pattern)].flatMap(({ 0: found, index: start }) => {
        // What follows a number may have been taken for its last group, as a card's security code may.
        const value = [found, found.replace(/ \w{1,4}$/, "")].find(identity);
        return value ? { name, start, end: start + value.length, identity: identity(value) as string } : [];
      }),
    );
}

function passesLuhn(digits: string): boolean {
  const weighted = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return digits.length >= 14 && weighted.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

function isIban(text: string): boolean {
  const digits = [...text.slice(4), ...text.slice(0, 4)].map((character) => Number.parseInt(character, 36));
  return text.length >= 15 && BigInt(digits.join("")) % 97n === 1n;
}
