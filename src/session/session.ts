import { Attr } from "../../exporters/attributes.js";
import type { SegmentFile, SessionFiles } from "../../exporters/format/lines.js";
import { salvageSpans, wasRead } from "../../exporters/format/salvage.js";
import { describeDamage, type Integrity, readSessionFiles } from "../../exporters/format/session-reader.js";
import { isLostMarker } from "../../exporters/lost-spans.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { IntegrityError } from "../base/errors.js";
import { GenAi } from "../conventions/gen-ai-attributes.js";
import type { WireApi } from "../providers/wire-api.js";
import { type Facts, mergeFacts, readFacts } from "./facts.js";
import { findProblems, type Problem } from "./problems.js";
import { mergeCallsOutsideRuns } from "./rebuilt/outside-runs.js";
import type { Step } from "./step.js";
import { readTracks, type Track } from "./tracks.js";

export type Fidelity = "exact" | "rebuilt" | "incomplete";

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
