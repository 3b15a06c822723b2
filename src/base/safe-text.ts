/** Controls but for tab and line feed, line separators, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu;

/** Text from a session, made harmless to a terminal: each control code is spelled out. Lines and tabs are kept. */
export function safeText(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, spell);
}

/** `safeText` on one line. */
export function safeLine(text: string): string {
  return safeText(text.replace(/\s+/g, " ").trim());
}

/** JSON that parses to the same value and is harmless to a terminal: `JSON.stringify` leaves C1 and bidi codes raw. */
export function safeJson(value: unknown): string {
  return (JSON.stringify(value, null, 2) ?? "null").replace(UNSAFE, spell);
}

function spell(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
