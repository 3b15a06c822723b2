/** A stream's events repeat one envelope around a few new characters. This lets a scan read each envelope once. */
import { readToken, type Token } from "./json-tokens.js";
import type { SecretNames } from "./secret-names.js";
import { INDEX_KEY, LABEL_KEY } from "./stream-pieces.js";

/** What may stand before an event. Any other text could be a piece of a secret itself. */
const FRAMING = /\s{0,8}(?:event: ?[\w.]{1,64}\r?\n)?(?:data: ?)?(?=\{\s*")/y;
const COUNTER = /^\d{1,6}$/;

/** An event as the texts that stand between its values. `strings` has what each value has spelled out so far, as JSON. */
interface Run {
  literals: string[];
  strings: string[];
}

/**
 * `merged` has one event for each run of events with the same envelope, with their strings joined. `values` has each value
 * by itself. If no scan of these finds a secret, none of `text` would.
 */
export function mergeEvents(text: string, names: SecretNames): { merged: string; values: Set<string> } {
  const values = new Set<string>();
  let merged = "";
  let at = 0;
  for (let event = readEvent(text, at, names); event; event = readEvent(text, at, names)) {
    const run = event.isMergeable ? runOf(text, at, event) : { literals: [text.slice(at, event.end)], strings: [] };
    const next = () => extend(run, text, at, values);
    for (let end = next(); end !== undefined; end = event.isMergeable ? next() : undefined) at = end;
    merged += run.literals.map((literal, index) => literal + (run.strings[index] ?? "")).join("");
  }
  return { merged: merged + text.slice(at), values };
}

/** `varying` are the values that may differ in the next event. One whose keys may make a value secret is not merged. */
function readEvent(text: string, start: number, names: SecretNames) {
  FRAMING.lastIndex = start;
  if (!FRAMING.test(text)) return undefined;
  const varying = new Map<Token, string>();
  let [end, open, key, isMergeable] = [FRAMING.lastIndex, 0, "", true];
  do {
    const token = readToken(text, end);
    if (!token) return undefined;
    const isMember = text[end - 1] === ":";
    end = token.end;
    if (token.kind === "open") open++;
    else if (token.kind === "close") open--;
    else if (token.kind === "key") {
      key = token.value;
      isMergeable &&= !names.field(key) && !/^(?:value|key)$/i.test(key);
    } else if (token.kind === "string" && !(isMember && LABEL_KEY.test(key))) {
      // Two strings under one key take turns in the joined text.
      isMergeable &&= isMember && ![...varying.values()].includes(key);
      varying.set(token, key);
    } else if (
      token.kind === "scalar" &&
      isMember &&
      !INDEX_KEY.test(key) &&
      COUNTER.test(text.slice(token.start, end))
    )
      varying.set(token, "");
  } while (open > 0);
  return { end, varying: [...varying.keys()], isMergeable };
}

function runOf(text: string, start: number, { end, varying }: { end: number; varying: Token[] }): Run {
  // A string's quotes stay with the literals.
  const inset = (token: Token) => Number(token.kind === "string");
  const cuts = [start, ...varying.flatMap((token) => [token.start + inset(token), token.end - inset(token)]), end];
  const literals = cuts.flatMap((cut, index) => (index % 2 === 0 ? text.slice(cut, cuts[index + 1]) : []));
  return { literals, strings: varying.map(() => "") };
}

/** Adds the event at `start` to the run and gives its end, if it has the run's envelope. */
function extend({ literals, strings }: Run, text: string, start: number, values: Set<string>): number | undefined {
  const found: string[] = [];
  let at = start;
  for (const literal of literals) {
    if (text.slice(at, at + literal.length) !== literal) return undefined;
    at += literal.length;
    if (found.length === strings.length) break;
    const isString = literal.endsWith('"');
    const token = readToken(text, isString ? at - 1 : at);
    if (token?.kind !== (isString ? "string" : "scalar")) return undefined;
    const end = token.end - Number(isString);
    const raw = text.slice(at, end);
    if (!isString && !COUNTER.test(raw)) return undefined;
    values.add("value" in token ? token.value : raw);
    // A number is not joined with anything, so the first stands for all.
    found.push(isString || strings[found.length] === "" ? raw : "");
    at = end;
  }
  for (const [index, raw] of found.entries()) strings[index] += raw;
  return at;
}
