/** Checks a whole session against adapters: its integrity first, then each step, then that it has not changed. */
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../../exporters/redaction/rules.js";
import { IntegrityError } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import { readSessionPath } from "../../catalog/locate-path.js";
import { Ignore } from "../../engine/matching/ignore.js";
import { refuseAltered, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Track } from "../../session/tracks.js";
import { type Adapters, checkAdapters } from "./adapters.js";
import { checkStep, type Divergence, fingerprintIfSecret, type StepCheck } from "./check-step.js";

export interface AdapterReplay {
  schemaVersion: 1;
  /** The session's id, or its fingerprint when it looks like a secret. */
  session: string;
  /** How many steps matched before the first divergence, and how many there were to check. */
  matched: number;
  total: number;
  /** Steps that are not checked, and are not in `total`. */
  skipped: { step: number; reason: "inside-tool" | "partial" | "no-adapter" }[];
  divergence: Divergence | null;
}

/** These are recorded unasked, so they are checked only by those who have an adapter for them. */
const UNASKED = ["process", "db", "websocket"];

interface CheckOptions extends Pick<StepCheck, "serializers" | "showValues"> {
  ignore?: { paths?: string[]; patterns?: string[] };
  /** Added to the session's own rules. */
  rules?: RedactionRules;
  env?: NodeJS.ProcessEnv;
}

export async function checkSession(session: Session, adapters: Adapters, options: CheckOptions = {}) {
  refuseIncomplete(session);
  checkAdapters(adapters);
  const redactor = new Redactor(mergeRules(session.facts.rules, options.rules), options.env);
  const check = { ...options, adapters, redactor, ignore: new Ignore(options.ignore ?? {}) };
  const steps: Step[] = [];
  const skipped: AdapterReplay["skipped"] = [];
  for (const step of session.steps) {
    // A tool's adapter makes the tool's inner calls itself. A call that the agent gave up on has no output to compare.
    if (step.within !== undefined) skipped.push({ step: step.step, reason: "inside-tool" });
    else if (UNASKED.includes(step.kind) && !adapters[step.kind])
      skipped.push({ step: step.step, reason: "no-adapter" });
    else if (step.outcome === "complete" || step.outcome === "error") steps.push(step);
    else skipped.push({ step: step.step, reason: "partial" });
  }

  let matched = 0;
  let divergence: Divergence | null = null;
  for (const step of steps) {
    divergence = await checkStep(step, check);
    if (divergence) break;
    matched++;
  }
  await refuseChanged(session);
  const id = fingerprintIfSecret("id", session.id, redactor);
  return { schemaVersion: 1, session: id, matched, total: steps.length, skipped, divergence } satisfies AdapterReplay;
}

/** Checks the chain, the seal, the sequence and the schema. With a step missing, the rest could match and hide it. */
export function refuseIncomplete(session: Session): void {
  refuseAltered(session);
  const flaw = flawOf(session);
  const next = { operation: "doctor", input: { session: session.id } };
  if (flaw) throw new IntegrityError(`Session "${session.id}" cannot be checked against adapters: ${flaw}.`, { next });
}

export function flawOf({ integrity, tracks, steps, problems }: Session): string | undefined {
  if (integrity.state === "unsealed") return "it was never sealed, so steps may be missing";
  if (problems.some(({ code }) => code === "unknown-kind")) return "a step is of an unknown kind";
  return tracks.map(trackFlaw).find(Boolean) ?? steps.map(stepFlaw).find(Boolean);
}

function trackFlaw({ outsideRun, lostSpans, steps }: Track): string | undefined {
  if (lostSpans > 0) return `${lostSpans} of its spans did not arrive whole`;
  return !outsideRun && steps.some(({ seq }, index) => seq !== index) ? "its sequence numbers have a gap" : undefined;
}

function stepFlaw({ step, payload, problem }: Step): string | undefined {
  if (!payload || payload.http || problem) return undefined;
  const texts = [payload.requestBody().data, ...payload.responseBody().data.split("\n"), payload.error()];
  const isMalformed = texts.some((text) => text && parseJson(text) === undefined);
  return isMalformed ? `step ${step} holds a malformed value` : undefined;
}

/** Reads the session from disk again, and throws if it is no longer what was checked. */
async function refuseChanged({ id, files, location }: Session): Promise<void> {
  // Received spans may grow at any time, and a cassette or a bucket has no path to read.
  if (files.received || !path.isAbsolute(location)) return;
  const now = await readSessionPath(location).catch(() => undefined);
  if (isDeepStrictEqual(now?.segments, files.segments)) return;
  const next = "Restore it from git or a backup, and keep the adapters from writing to it.";
  throw new IntegrityError(`Session "${id}" changed while its adapters ran, so no result can be trusted.`, { next });
}
