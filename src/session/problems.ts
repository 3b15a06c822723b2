/** Finds what a session lacks. */
import { Attr, RunAttr } from "../../exporters/attributes.js";
import { describeDamage, type Integrity } from "../../exporters/format/session-reader.js";
import { countLost } from "../../exporters/lost-spans.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { spanFailure } from "../conventions/span-failure.js";
import type { Facts } from "./facts.js";
import type { Step } from "./step.js";
import { isKnownKind } from "./step-kinds.js";
import type { Track } from "./tracks.js";
import { numberTurns } from "./turn-numbers.js";

/** One reason why a session is `incomplete`. */
export interface Problem {
  code:
    | "altered"
    | "lost-spans"
    | "missing-turn"
    | "unknown-kind"
    | "no-steps"
    | "no-model-call"
    | "unservable-step"
    | "gap";
  /** A whole sentence, for the user. */
  message: string;
}

const NO_MODEL_CALL =
  "None of its spans is a model call. Instrument the model's client as well as the framework, or add RewindInstrumentation.";

const FAILED_BEFORE_STEPS = "It failed before any call was traced, so there is nothing to replay.";

const NO_STEPS =
  "It captured nothing: the agent made no model call, tool call or command that was seen. It may have ended before its " +
  "first call, or made its calls outside Node.js and Python.";

export function findProblems(session: {
  integrity: Integrity;
  spans: StoredSpan[];
  tracks: Track[];
  steps: Step[];
  facts: Facts;
}) {
  const { integrity, spans, tracks, steps, facts } = session;
  const problems: Problem[] = [];
  const add = (code: Problem["code"], message: string) => problems.push({ code, message });
  if (integrity.state === "altered") add("altered", `The session was altered: ${describeDamage(integrity)}.`);

  const lostInTracks = tracks.reduce((sum, track) => sum + track.lostSpans, 0);
  const lostSpans = Math.max(lostInTracks, missingExportedSpans(spans), countLost(spans));
  const { turns, missing } = numberTurns(session);
  for (const [first, last] of missing) {
    const which = first === last ? `Turn ${first} is` : `Turns ${first} to ${last} are`;
    add("missing-turn", `${which} missing: sampled out, lost on the way or deleted.`);
  }
  for (const { number } of turns.filter(({ track }) => track.facts.sequence && !track.ended))
    add("missing-turn", `Turn ${number} has no end: it is still running, it was killed, or its last spans were lost.`);
  if (lostSpans > 0) add("lost-spans", `${lostSpans} of its spans did not arrive whole.`);

  for (const kind of new Set(spans.map((span) => stringAttribute(span, Attr.kind)))) {
    if (kind === undefined || isKnownKind(kind)) continue;
    add("unknown-kind", `It has steps of the unknown kind ${JSON.stringify(kind)}. A newer rewind-otel may read them.`);
  }
  const isRebuilt = steps.some((step) => step.rebuilt) || (tracks.length === 0 && spans.length > 0);
  if (isRebuilt && !steps.some(({ kind }) => kind === "model")) {
    add("no-model-call", steps.length === 0 && spans.some(spanFailure) ? FAILED_BEFORE_STEPS : NO_MODEL_CALL);
  }
  if (steps.length === 0 && problems.length === 0) add("no-steps", NO_STEPS);
  for (const { step, problem } of steps) {
    if (problem) add("unservable-step", `Step ${step} cannot be served: ${problem}.`);
  }
  for (const gap of facts.gaps ?? []) add("gap", gap);
  return problems;
}

/** An export says how many spans its run has, which shows the loss of a track's last spans, or of a whole track. */
function missingExportedSpans(spans: readonly StoredSpan[]): number {
  const awaited = new Map<unknown, number>();
  for (const { resource } of spans) {
    const total = resource[RunAttr.spans];
    if (typeof total === "number") awaited.set(resource[RunAttr.id], (awaited.get(resource[RunAttr.id]) ?? total) - 1);
  }
  return [...awaited.values()].reduce((sum, count) => sum + Math.max(0, count), 0);
}
