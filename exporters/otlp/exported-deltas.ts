/**
 * Written whole, a conversation's requests grow with the square of its turns. So the file of a long one keeps them as
 * deltas on earlier spans of that file, as the session does.
 */
import { asObject, parseJson } from "../../src/base/json.js";
import { deltaOf, type StoredValue } from "../format/delta-values.js";
import type { Delta } from "../format/lines.js";
import { SpanDecoder } from "../format/span-decoder.js";
import { type Attributes, type StoredSpan, spanKey, stringAttribute } from "../span.js";

/** JSON: for each attribute that is left out, `{ base, ops }`, where `base` names a span by its trace id and its own. */
export const DELTAS = "rewind.deltas";
const MIN_LENGTH = 4096;
/** Up to this many characters of resent text are written out, since every other reader needs them so. */
const MAX_RESENT = 16 * 1024 * 1024;

function resentIn(span: StoredSpan) {
  return Object.keys(span.attributes).flatMap((key) => {
    const delta = deltaOf(span, key);
    return delta?.base !== undefined && delta.length >= MIN_LENGTH ? { key, ...delta, base: delta.base } : [];
  });
}

export function resendsMuch(spans: StoredSpan[]): boolean {
  return spans.flatMap(resentIn).reduce((sum, { length }) => sum + length, 0) > MAX_RESENT;
}

export function withDeltas(spans: StoredSpan[]): StoredSpan[] {
  const holders = new Map<string, Map<StoredValue | undefined, string>>();
  return spans.map((span) => {
    const deltas = resentIn(span).flatMap(({ key, base, ops }) => {
      const holder = holders.get(key)?.get(base);
      return holder ? [[key, { base: holder, ops }] as const] : [];
    });
    const keys = Object.keys(span.attributes);
    for (const key of keys) {
      const byValue = holders.get(key) ?? new Map();
      holders.set(key, byValue.set(deltaOf(span, key) ?? stringAttribute(span, key), spanKey(span)));
    }
    if (deltas.length === 0) return span;
    const whole = keys.flatMap((key) => (deltas.some(([one]) => one === key) ? [] : [[key, span.attributes[key]]]));
    const attributes: Attributes = {
      ...Object.fromEntries(whole),
      [DELTAS]: JSON.stringify(Object.fromEntries(deltas)),
    };
    return { ...span, attributes };
  });
}

/** The inverse, for the spans of one file in their order. One that cannot be restored is given as the reason why. */
export function withoutDeltas(spans: StoredSpan[]): (StoredSpan | string)[] {
  const decoder = new SpanDecoder();
  const numbers = new Map<unknown, number>();
  return spans.map((span, number) => {
    const { [DELTAS]: text, ...attributes } = span.attributes;
    const stated = text === undefined ? {} : parseJson(String(text));
    const deltas = Object.entries(asObject(stated)).map(([key, delta]): [string, Delta] => {
      const { base, ops } = asObject(delta);
      return [key, { base: numbers.get(base) ?? -1, ops: ops as Delta["ops"] }];
    });
    try {
      if (stated === undefined) throw new Error("its deltas are not JSON");
      const restored = decoder.decode(
        { type: "span", ...span, attributes, deltas: Object.fromEntries(deltas) },
        number,
      );
      numbers.set(spanKey(span), number);
      return restored;
    } catch {
      return "a span repeats text from an earlier one, which is missing from the file or was changed";
    }
  });
}
