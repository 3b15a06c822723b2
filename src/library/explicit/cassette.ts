import { RUN_SEGMENT } from "../../../exporters/format/lines.js";
import { peekHeader, textLines } from "../../../exporters/format/segment-reader.js";
import { assertInput } from "../../base/assertions.js";
import { IntegrityError } from "../../base/errors.js";
import { asObject } from "../../base/json.js";
import { firstDifference, formatPath } from "../../base/json-difference.js";
import { APIS } from "../../providers/registry.js";
import { readSession, refuseAltered, type Session } from "../../session/session.js";
import type { StepKind } from "../../session/step-kinds.js";
import { stepValues } from "../../session/step-values.js";

const SCHEMA_VERSION = 1;

/** A session as plain data. `lines` is its segment, and the other fields are read from those lines. */
export interface Cassette {
  schemaVersion: typeof SCHEMA_VERSION;
  runId: string;
  createdAt: string;
  /** Values are redacted and encoded: plain JSON, with a `$type` on what JSON cannot hold. */
  events: { step: number; kind: StepKind; name: string; input: unknown; output: unknown }[];
  lines: string[];
}

export function cassetteOf(segment: Buffer, { id, createdAt, steps } = sessionOf(segment)): Cassette {
  const events = steps.map((step) => {
    const { input = null, output = null } = stepValues(step) ?? {};
    return { step: step.step, kind: step.kind, name: step.name, input, output };
  });
  const lines = Array.from(textLines(segment), ({ text }) => text);
  return { schemaVersion: SCHEMA_VERSION, runId: id, createdAt, events, lines };
}

/** Throws unless the cassette is exactly what its own lines give. */
export function openCassette(cassette: unknown): Session {
  const { schemaVersion, lines } = asObject(cassette);
  const next = "Pass a string, or what recorder.cassette() returned.";
  assertInput((schemaVersion ?? lines) !== undefined, "This is neither a session's name or path nor a cassette.", next);
  if (!Array.isArray(lines) || lines.some((line) => typeof line !== "string")) throw altered("$.lines");
  const segment = Buffer.from(`${lines.join("\n")}\n`);
  const session = sessionOf(segment);
  refuseAltered(session);
  if (session.integrity.state !== "intact") throw altered("$.lines");
  const difference = firstDifference(cassetteOf(segment, session), cassette);
  // Deeper keys are the user's data, which must stay out of an error message.
  if (difference) throw altered(formatPath(difference.path.slice(0, 3)));
  return session;
}

function sessionOf(bytes: Buffer): Session {
  const id = String(peekHeader(bytes)?.session ?? "cassette");
  return readSession({ id, location: "the cassette", segments: [{ name: RUN_SEGMENT, bytes }] }, APIS);
}

function altered(path: string): IntegrityError {
  const next = "Restore it from git or a backup, or record it again.";
  return new IntegrityError(`The cassette was altered at ${path}, so it cannot be trusted.`, { next });
}
