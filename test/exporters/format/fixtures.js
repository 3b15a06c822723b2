import fc from "fast-check";
import { chainLine } from "../../../dist/exporters/format/lines.js";
import { readSegment } from "../../../dist/exporters/format/segment-reader.js";
import { renderSegment } from "../../../dist/exporters/format/segment-writer.js";

export const SEEDED = { seed: 20260101, numRuns: 150 };

export function span(attributes, fields) {
  const ids = { traceId: "1".repeat(32), spanId: "2".repeat(16) };
  return {
    ...ids,
    name: "call",
    kind: 3,
    start: "1",
    end: "2",
    attributes,
    resource: {},
    scope: { name: "test" },
    ...fields,
  };
}

export function render(spans, options, members) {
  return renderSegment(spans, { session: "s", role: "open", createdAt: new Date(0), ...options }, members);
}

export const read = (bytes, name = "a.jsonl") => readSegment({ name, bytes: Buffer.from(bytes) });
export const linesOf = (bytes) => bytes.toString().split("\n").slice(0, -1);
export const fromLines = (lines) => Buffer.from(lines.map((line) => `${line}\n`).join(""));

/** A segment with a valid chain around lines that our writer would never produce. */
export function handWritten(records, header) {
  const first = { type: "header", format: "rewind-otel", version: 1, session: "s", role: "open", ...header };
  let previous = { hash: "" };
  const lines = [first, ...records].map((record) => {
    previous = chainLine(previous.hash, JSON.stringify(record));
    return previous.text;
  });
  return fromLines(lines);
}

/** These emoji share their first or their second half, so a common run can end inside one. */
export const WHOLE_CHARACTERS = [...'ab "\\\n\0é\u2028\ufeff\ufffd😀😁🈀'];
export const LONE_SURROGATES = ["\ud83d", "\ude00"];

export function textOf(characters, maxLength = 200) {
  return fc.string({ unit: fc.constantFrom(...characters), maxLength, size: "max" });
}

/** Texts that each come from an earlier one by an edit, as an agent's requests do. */
export function relatedTexts(characters) {
  const text = textOf(characters);
  const kind = fc.constantFrom("append", "replace", "slide", "rotate", "repeat");
  const edit = fc.record({ kind, back: fc.nat(3), at: fc.nat(1000), cut: fc.nat(40), added: text });
  return fc.tuple(text, fc.array(edit, { minLength: 1, maxLength: 40, size: "max" })).map(([first, edits]) => {
    const texts = [first];
    for (const next of edits) texts.push(edited([...(texts.at(-1 - next.back) ?? first)], next));
    return texts;
  });
}

function edited(characters, { kind, at, cut, added }) {
  const split = at % (characters.length + 1);
  const part = (from, to) => characters.slice(from, to).join("");
  return {
    append: part(0) + added,
    replace: part(0, split) + added + part(split + cut),
    slide: part(cut) + added,
    rotate: part(split) + part(0, split),
    repeat: part(0) + part(0, split),
  }[kind];
}
