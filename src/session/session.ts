import { Attr, RunAttr } from "../../exporters/attributes.js";
import type { SegmentFile, SessionFiles } from "../../exporters/format/lines.js";
import { salvageSpans, wasRead } from "../../exporters/format/salvage.js";
import { describeDamage, type Integrity, readSessionFiles } from "../../exporters/format/session-reader.js";
import { countLost, isLostMarker } from "../../exporters/lost-spans.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { IntegrityError } from "../base/errors.js";
import { GenAi } from "../conventions/gen-ai-attributes.js";
import { spanFailure } from "../conventions/span-failure.js";
import type { WireApi } from "../providers/wire-api.js";
import { type Facts, mergeFacts, readFacts } from "./facts.js";
import { mergeCallsOutsideRuns } from "./rebuilt/outside-runs.js";
import type { Step } from "./step.js";
import { isKnownKind } from "./step-kinds.js";
import { readTracks, type Track } from "./tracks.js";
import { numberTurns } from "./turn-numbers.js";

export type Fidelity = "exact" | "rebuilt" | "incomplete";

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

/** The spans of one run, read as steps. */
export interface Session {
  id: string;
  location: string;
  createdAt: string;
  files: SessionFiles;
  /** The APIs with which its model calls were parsed. */
  apis: readonly WireApi[];
  integrity: Integrity;
  spans: StoredSpan[];
  tracks: Track[];
  steps: Step[];
  /** The facts of all tracks together. `command` and `exit` are the launcher's. */
  facts: Facts;
  fidelity: Fidelity;
  /** Empty unless the fidelity is `incomplete`. */
  problems: Problem[];
}

/** Reads an altered session too, as far as it can be read, so that it can be looked at. Call `refuseAltered` before serving. */
export function readSession(files: SessionFiles, apis: readonly WireApi[]): Session {
  const { createdAt, integrity, segments } = readSessionFiles(files);
  const spans = segments.flatMap(({ spans, damage }, at) =>
    damage ? salvageSpans((files.segments[at] as SegmentFile).bytes, spans.length).filter(wasRead) : spans,
  );
  return sessionOf({ files, createdAt, integrity, spans }, apis);
}

export function sessionOf(
  { files, createdAt, integrity, spans }: Pick<Session, "files" | "createdAt" | "integrity" | "spans">,
  apis: readonly WireApi[],
): Session {
  const { id, location } = files;
  const { tracks, steps } = readSteps(spans, apis);
  // A receiver or a span processor puts facts on the resource, such as the rules by which it redacted.
  const resources = new Map(spans.map(({ resource }) => [resource[Attr.facts], resource]));
  const others = [...resources.values(), ...spans.filter(isLostMarker).map(({ attributes }) => attributes)];
  const allFacts = [...tracks.map((track) => track.facts), ...others.map(readFacts)];
  const facts = allFacts.reduce(mergeFacts, {});
  const problems = findProblems({ integrity, spans, tracks, steps, facts });
  const fidelity = problems.length > 0 ? "incomplete" : steps.some((step) => step.rebuilt) ? "rebuilt" : "exact";
  return { id, location, createdAt, files, apis, integrity, spans, tracks, steps, facts, fidelity, problems };
}

/** The tracks, and their steps together, numbered in the order they began. */
export function readSteps(spans: StoredSpan[], apis: readonly WireApi[]): Pick<Session, "tracks" | "steps"> {
  const tracks = mergeCallsOutsideRuns(readTracks(spans, apis), spans);
  for (const { facts } of tracks) placeInsideStep(facts, tracks);
  // The sort is stable, and start times never go back within a track.
  const steps = tracks.flatMap((track) => track.steps).sort((a, b) => a.startMs - b.startMs);
  for (const [number, step] of steps.entries()) step.step = number;
  countPollsOnce(steps);
  return { tracks, steps };
}

/** A Node child begins as a command. If it turns out to be part of the agent, the command's step is never written. */
function placeInsideStep(facts: Facts, tracks: Track[]): void {
  const { insideStep: place } = facts;
  if (!place) return;
  if (tracks.find(({ id }) => id === place.track)?.steps.some(({ seq }) => seq === place.seq)) facts.insideTool = true;
  else delete facts.insideStep;
}

function findProblems(session: Pick<Session, "integrity" | "spans" | "tracks" | "steps" | "facts">) {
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

export function problemMessages({ problems }: Session): string[] {
  return problems.map(({ message }) => message);
}

export function refuseAltered({ id, integrity }: Session): void {
  if (integrity.state !== "altered") return;
  throw new IntegrityError(`Session "${id}" was altered, so it cannot be trusted. ${describeDamage(integrity)}.`, {
    next: "Restore it from git or a backup, or record it again.",
  });
}

/** The tools and commands around a step, innermost first. Each begins before the calls inside it, which rules out a cycle. */
export function enclosingTools(session: Session, step: Step | undefined): Step[] {
  if (!step) return [];
  const place =
    step.within === undefined
      ? session.tracks.find(({ id }) => id === step.track)?.facts.insideStep
      : { track: step.track, seq: step.within };
  const tool = place && stepAt(session, place);
  return tool && tool.step < step.step ? [tool, ...enclosingTools(session, tool)] : [];
}

function stepAt({ tracks }: Session, { track, seq }: Pick<Step, "track" | "seq">): Step | undefined {
  const steps = tracks.find(({ id }) => id === track)?.steps ?? [];
  // Unless steps were lost, the index is the `seq`, which saves a search for each nested step.
  return steps[seq]?.seq === seq ? steps[seq] : steps.find((step) => step.seq === seq);
}

/**
 * Every poll and resumed stream of a finished response repeats its usage. This leaves the usage on the first step that
 * reports it, if the session made that response. The other steps get zeros, since absent counts would mean "unknown".
 */
export function countPollsOnce(steps: readonly Step[]): void {
  /** The steps that began a response which has not reported its usage yet, by the response's id. */
  const running = new Map<string | undefined, Step>();
  for (const step of steps) {
    const method = step.kind === "model" ? step.payload?.http?.method : undefined;
    if (!method) continue;
    const isPlainHttp = step.span.attributes[Attr.kind] === "http";
    const id = isPlainHttp ? step.modelResponse()?.id : stringAttribute(step.span, GenAi.responseId);
    // A response that is still running may report zeros.
    const isReported = Boolean(step.usage.inputTokens || step.usage.outputTokens);
    if (method !== "GET") {
      if (!isReported && id !== undefined) running.set(id, step);
      continue;
    }
    const creation = isReported ? running.get(id) : undefined;
    if (creation) running.delete(id);
    (creation ?? step).usage = { inputTokens: 0, outputTokens: 0 };
  }
}
