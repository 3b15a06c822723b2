/** Deltas of a stream on itself. */
import { DeltaBuilder, type DeltaOp, insertedLength, matchBackward, matchForward, opLength } from "./delta.js";

/** Server-sent events, or lines of JSON. */
const STREAM = /\n(?:data|event):|\}\r?\n\{/;
const PROBE_LENGTH = 24;
const FIRST_STRIDE = 8;
const MAX_STRIDE = 256;
/** How far back a repeat is looked for, which is a few events. */
const WINDOW = 2048;

/**
 * A stream as operations on its own earlier text. Each event repeats the envelope of the one before around a few new
 * characters, and no earlier response has that envelope, since it holds the response's id. Gives nothing for text that
 * is no stream, or that this would not halve.
 */
export function diffRepeats(text: string): DeltaOp[] | undefined {
  if (!STREAM.test(text.slice(0, 4 * WINDOW))) return undefined;
  const builder = new DeltaBuilder(text);
  let stride = FIRST_STRIDE;
  for (let position = PROBE_LENGTH; position + PROBE_LENGTH <= text.length; position += stride) {
    const from = Math.max(0, position - WINDOW);
    const hit = text.slice(from, position).lastIndexOf(text.slice(position, position + PROBE_LENGTH));
    stride = hit < 0 ? Math.min(2 * stride, MAX_STRIDE) : FIRST_STRIDE;
    if (hit < 0) continue;
    const found = from + hit;
    // A copy ends before the place that it is copied to begins.
    const distance = position - found;
    const limit = Math.min(found, position - builder.covered, distance - PROBE_LENGTH);
    const before = matchBackward(text, found, text, position, limit);
    const after = matchForward(text, found, text, position, Math.min(distance - before, text.length - position));
    builder.copy(found - before, position - before, before + after);
    position += after;
  }
  const ops = builder.finish();
  return insertedLength(ops) <= text.length / 2 ? ops : undefined;
}

/** The inverse of `diffRepeats`. Copies read what is still being built, which a string does not allow cheaply. */
export function applyRepeats({ ops, length }: { ops: DeltaOp[]; length: number }): string {
  const units = Buffer.alloc(2 * length);
  let written = 0;
  for (const op of ops) {
    if (typeof op === "string") units.write(op, 2 * written, "utf16le");
    else units.copyWithin(2 * written, 2 * op[0], 2 * (op[0] + op[1]));
    written += opLength(op);
  }
  return units.toString("utf16le");
}
