import { stripVTControlCharacters } from "node:util";

const ERASE = new Set(["\b", "\u007f"]);
const ERASE_LINE = "\u0015";

export function isText(key: string): boolean {
  return !/\p{Cc}/u.test(key);
}

export function isErase(key: string): boolean {
  return ERASE.has(key) || key === ERASE_LINE;
}

export function isEnter(key: string): boolean {
  return key === "\r" || key === "\n";
}

/** The text that keys leave behind in the simplest of line editors. */
export function edited(keys: string): string {
  const characters: string[] = [];
  for (const key of stripVTControlCharacters(keys.replaceAll("\r\n", "\n"))) {
    if (ERASE.has(key)) characters.pop();
    else if (key === ERASE_LINE) characters.length = characters.lastIndexOf("\n") + 1;
    else if (isEnter(key)) characters.push("\n");
    else if (isText(key)) characters.push(key);
  }
  return characters.join("");
}
