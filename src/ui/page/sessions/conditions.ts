/** The Where field: conditions with commas between. A key or a value may be in double quotes. */
import { parseJson } from "../../../base/json.js";

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
/** A comma parts two conditions only before a key, so that a value may hold one without quotes. */
const CONDITION = new RegExp(
  String.raw`\s*(${QUOTED}|[^=]+?)\s*(~?=)\s*(${QUOTED}|.*?)\s*(?:,(?=\s*(?:${QUOTED}|[^,=]+)\s*~?=|\s*$)|$)`,
  "gy",
);

/** As `list` takes them. A model is found by any part of its name. */
export function conditionsIn(text: string): string[] {
  const found = [...text.matchAll(CONDITION)].map(([, key = "", sign, value = ""]) => {
    return `${unquoted(key)}${key === "model" ? "~=" : sign}${unquoted(value)}`;
  });
  // The server says what is wrong with it.
  return found.length > 0 || text.trim() === "" ? found : [text];
}

export function conditionOf(key: string, value: string): string {
  return [key, value].map((text) => (/[,"\n]/.test(text) ? JSON.stringify(text) : text)).join("=");
}

function unquoted(text: string): string {
  const parsed = text.startsWith('"') && parseJson(text);
  return typeof parsed === "string" ? parsed : text;
}
