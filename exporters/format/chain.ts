import { hash } from "node:crypto";

const HASH_FIELD = ',"hash":"';
const SUFFIX_LENGTH = HASH_FIELD.length + 64 + '"}'.length;

/**
 * Adds a last field, `hash`, to a JSON object: the SHA-256 of the previous line's hash followed by the object's text.
 * The hash thus covers this line and all before it. The line end is outside the hash, because git rewrites it.
 */
export function chainLine(previousHash: string, json: string): { text: string; hash: string } {
  const digest = hash("sha256", previousHash + json);
  return { text: `${json.slice(0, -1)}${HASH_FIELD}${digest}"}`, hash: digest };
}

/** The inverse of `chainLine`, or undefined if `text` does not follow from `previousHash`. */
export function unchainLine(previousHash: string, text: string): { json: string; hash: string } | undefined {
  const json = `${text.slice(0, -SUFFIX_LENGTH)}}`;
  const digest = hash("sha256", previousHash + json);
  return text.endsWith(`${HASH_FIELD}${digest}"}`) ? { json, hash: digest } : undefined;
}
