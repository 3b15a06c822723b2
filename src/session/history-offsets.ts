import { closingQuote } from "../../exporters/redaction/json-tokens.js";

const HISTORY_KEYS = ['"messages"', '"input"'];

/** Where each item of a request's history begins: just after the bracket or comma before it. `json` must be valid. */
export function historyOffsets(json: string): number[] {
  const offsets: number[] = [];
  let depth = 0;
  let lastString = "";
  let inHistory = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') {
      const end = closingQuote(json, at);
      if (end < 0) return [];
      if (depth === 1) lastString = json.slice(at, end + 1);
      at = end;
    } else if (character === "[" || character === "{") {
      if (++depth === 2) inHistory = character === "[" && HISTORY_KEYS.includes(lastString);
      if (depth === 2 && inHistory) offsets.push(at + 1);
    } else if (character === "]" || character === "}") {
      if (--depth === 1 && inHistory) break;
    } else if (character === "," && depth === 2 && inHistory) {
      offsets.push(at + 1);
    }
  }
  return offsets;
}
