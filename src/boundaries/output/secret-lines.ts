/** Printed lines that hold a secret which no scan of their text would find. They are neither stored nor compared. */
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { ScreenLine } from "./screen.js";

/** Programs that wrap their own text take this width for a pipe, and leave a margin for a frame. */
const DEFAULT_COLUMNS = 80;
const MARGIN = 10;
const MAX_PIECES = 100;
const LAST_WORD = /(?<![\w.+/=-])([\w.+/=-]+)[\s│┃|]{0,9}$/;
const FIRST_WORD = /^[\s│┃|]*([\w.+/=-]+)/;
/** A name of one word, such as `key`, is more often a field of the agent's own than a header. */
const HEADER = /^ +['"]?(cookie|\w+-[\w-]+)['"]?(?::| =>) ['"[]/i;

/** A program that breaks lines itself may break a key. */
export function wrappedSecrets(lines: ScreenLine[], redactor: Redactor, columns?: number): ScreenLine[] {
  const endOf = ({ text }: ScreenLine) =>
    Math.abs(text.length - (columns || DEFAULT_COLUMNS)) <= MARGIN ? LAST_WORD.exec(text)?.[1] : undefined;
  return lines.flatMap((line, index) => {
    let word = endOf(line);
    if (word === undefined) return [];
    const pieces = [line];
    for (const next of lines.slice(index + 1, index + MAX_PIECES)) {
      const rest = FIRST_WORD.exec(next.text)?.[1];
      if (rest === undefined) break;
      word += rest;
      pieces.push(next);
      if (endOf(next) !== rest) break;
    }
    return pieces.length > 1 && redactor.text(word) !== word ? pieces : [];
  });
}

/** An SDK's error prints with its response's headers. A credential is served as a placeholder, which may be laid out otherwise. */
export function credentialHeaders(lines: ScreenLine[], redactor: Redactor): ScreenLine[] {
  let isInList = false;
  return lines.filter(({ text }) => {
    const name = HEADER.exec(text)?.[1];
    const isSecret = isInList || (name !== undefined && redactor.names.isCredentialHeader(name));
    isInList = isInList ? /^ +['"]/.test(text) : isSecret && text.endsWith("[");
    return isSecret;
  });
}
