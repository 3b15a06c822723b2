import { hash } from "node:crypto";
import path from "node:path";
import { Attr } from "../../../exporters/attributes.js";
import type { SessionFiles } from "../../../exporters/format/lines.js";
import { commandLine } from "../../base/command-line.js";
import { IntegrityError } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import { readSessionPath } from "../../catalog/locate-path.js";
import { refuseAltered, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { STEP_KINDS } from "../../session/step-kinds.js";
import type { Track } from "../../session/tracks.js";

/** Checks the chain, the seal, the sequence and the schema. With a step missing, the rest could match and hide it. */
export function refuseUnsound(session: Session): void {
  refuseAltered(session);
  const flaw =
    session.integrity.state === "unsealed"
      ? "it was never sealed, so steps may be missing"
      : (session.tracks.map(trackFlaw).find(Boolean) ?? session.steps.map(stepFlaw).find(Boolean));
  if (!flaw) return;
  throw new IntegrityError(`Session "${session.id}" cannot be checked against adapters: ${flaw}.`, {
    next: commandLine("doctor", session.id),
  });
}

function trackFlaw({ loose, lostSpans, steps, spans }: Track): string | undefined {
  if (lostSpans > 0) return `${lostSpans} of its spans did not arrive whole`;
  if (loose) return undefined;
  const kinds = spans.filter(({ attributes }) => Attr.seq in attributes).map(({ attributes }) => attributes[Attr.kind]);
  if (!kinds.every((kind) => STEP_KINDS.some((known) => known === kind))) return "a step is of an unknown kind";
  return steps.some(({ seq }, index) => seq !== index) ? "its sequence numbers have a gap" : undefined;
}

function stepFlaw({ step, payload, problem }: Step): string | undefined {
  if (!payload || payload.http || problem) return undefined;
  const texts = [payload.requestBody().data, ...payload.responseBody().data.split("\n"), payload.error()];
  return texts.some((text) => text && parseJson(text) === undefined)
    ? `step ${step} holds a malformed value`
    : undefined;
}

/** Gives a function that throws if the session, read again from where it lies, is no longer what it is now. */
export function watchSession({ id, files, location }: Session): () => Promise<void> {
  const before = digestOf(files);
  // An inbox may grow at any time, and a cassette or a bucket is no path.
  const isOnDisk = !files.received && path.isAbsolute(location);
  return async () => {
    const now = isOnDisk ? await readSessionPath(location).catch(() => undefined) : files;
    if (now && digestOf(now) === before) return;
    throw new IntegrityError(`Session "${id}" changed while its adapters ran, so the result cannot be trusted.`, {
      next: "Restore it from git or a backup, and keep the adapters from writing to it.",
    });
  };
}

function digestOf({ segments }: SessionFiles): string {
  return JSON.stringify(segments.map(({ name, bytes }) => [name, hash("sha256", bytes)]));
}
