import type { SessionFiles } from "../../exporters/format/lines.js";
import { describeDamage, type Integrity, readSessionFiles } from "../../exporters/format/session-reader.js";
import type { StoredSpan } from "../../exporters/span.js";
import { IntegrityError } from "../base/errors.js";
import type { WireApi } from "../providers/wire-api.js";
import { countPollsOnce } from "./count-polls-once.js";
import { type Facts, mergeFacts } from "./facts.js";
import { missingRunSpans, resourceFacts } from "./rebuilt/resource-facts.js";
import type { Step } from "./step.js";
import { readTracks, type Track } from "./tracks.js";

export type Fidelity = "exact" | "rebuilt" | "incomplete";

const NO_MODEL_CALL =
  "None of its spans is a model call. Instrument the model's client as well as the framework, or add RewindInstrumentation.";

/** The spans of one run, read as steps. */
export interface Session {
  id: string;
  location: string;
  createdAt: string;
  files: SessionFiles;
  /** What its model calls were read with. */
  apis: readonly WireApi[];
  integrity: Integrity;
  spans: StoredSpan[];
  tracks: Track[];
  steps: Step[];
  /** The facts of all tracks together. `command` and `exit` are the launcher's. */
  facts: Facts;
  fidelity: Fidelity;
  /** Why the fidelity is `incomplete`, a sentence each. */
  problems: string[];
}

/** Reads an altered session too, up to the damage, so that it can be looked at. Call `refuseAltered` before serving. */
export function readSession(files: SessionFiles, apis: readonly WireApi[]): Session {
  const { id, location, createdAt, integrity, spans } = readSessionFiles(files);
  const tracks = readTracks(spans, apis);
  // The sort is stable, and start times never go back within a track.
  const steps = tracks.flatMap((track) => track.steps).sort((a, b) => a.startMs - b.startMs);
  for (const [number, step] of steps.entries()) step.step = number;
  countPollsOnce(steps);

  const lostInTracks = tracks.reduce((sum, track) => sum + track.lostSpans, 0);
  const lostSpans = Math.max(lostInTracks, missingRunSpans(spans));
  const isRebuilt = steps.some((step) => step.rebuilt) || (tracks.length === 0 && spans.length > 0);
  const problems = [
    ...(integrity.state === "altered" ? [`The session was altered: ${describeDamage(integrity)}.`] : []),
    ...(lostSpans > 0 ? [`${lostSpans} of its spans did not arrive whole.`] : []),
    ...(isRebuilt && !steps.some(({ kind }) => kind === "model") ? [NO_MODEL_CALL] : []),
    ...steps.flatMap(({ step, problem }) => (problem ? [`Step ${step} cannot be served: ${problem}.`] : [])),
  ];
  const facts = [...tracks.map((track) => track.facts), ...resourceFacts(spans)].reduce(mergeFacts, {});
  const fidelity = problems.length > 0 ? "incomplete" : isRebuilt ? "rebuilt" : "exact";
  return { id, location, createdAt, files, apis, integrity, spans, tracks, steps, facts, fidelity, problems };
}

export function refuseAltered({ id, integrity }: Session): void {
  if (integrity.state !== "altered") return;
  throw new IntegrityError(`Session "${id}" was altered, so it cannot be trusted. ${describeDamage(integrity)}.`, {
    next: "Restore it from git or a backup, or record it again.",
  });
}
