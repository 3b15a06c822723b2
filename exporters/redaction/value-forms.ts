/** What a value's own form says about whether it is a credential. */

const WORD = /^(?:[A-Za-z][a-z]{0,12}|[A-Z]{1,13})$/;
const UNPRONOUNCEABLE = /[^aeiouy]{5}/i;
const SEPARATORS = /[-_./:,^~*@+=<> ]+/;
const SHORT_OR_CAMEL_CASE = /^(?:\d{0,10}|\w{1,3}|[A-Za-z][a-z]{1,12}(?:[A-Z][a-z]{1,12}){1,5})$/;

/** Such as `postgres` or `development`, which ordinary text also holds. */
export function isWord(text: string): boolean {
  return WORD.test(text) && !UNPRONOUNCEABLE.test(text);
}

/** Made of words and short numbers, as `PROJ-1`, `reports/2026/q1.pdf`, `^4.24.5` and `hashedPassword` are. */
export function isOrdinary(text: string): boolean {
  return text.length <= 256 && text.split(SEPARATORS).every((part) => SHORT_OR_CAMEL_CASE.test(part) || isWord(part));
}

/** Whether the text holds a long run of letters and digits, as keys and ids do and words do not. */
export function looksRandom(text: string): boolean {
  return (text.match(/[A-Za-z0-9]{16}[A-Za-z0-9]*/g) ?? []).some((run) => /\d/.test(run) && /[A-Za-z]/.test(run));
}

/** The same, for a place in source code, where it may be a name such as `base64EncodedToken`. */
export function isRandomLiteral(text: string): boolean {
  return looksRandom(text) && !isOrdinary(text.replace(/\d{1,3}/, ""));
}

/** For a value whose name may or may not mean a credential, such as `key`. Words count if they are many, or say so. */
export function looksLikeCredential(value: string): boolean {
  if (value.length < 8 || /\s|^[A-Z\d]+(?:_[A-Z\d]+)+$/.test(value)) return false;
  if (!isOrdinary(value)) return true;
  return !/[/.]/.test(value) && (value.length >= 24 || (value.length >= 12 && /secret|token|key|pass/i.test(value)));
}
