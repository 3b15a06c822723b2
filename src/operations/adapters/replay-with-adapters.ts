import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules } from "../../../exporters/redaction/rules.js";
import { openStore } from "../../../exporters/stores/open-store.js";
import { openSession } from "../../catalog/locate.js";
import { Ignore } from "../../engine/matching/ignore.js";
import { type RedactOption, rulesOf } from "../../runners/redact-option.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Serializer } from "../../session/values/serializer.js";
import { type Adapters, checkAdapters } from "./adapters.js";
import { type Cassette, openCassette } from "./cassette.js";
import { checkStep, type Divergence } from "./check-step.js";
import { unlessSecret } from "./fingerprint.js";
import { refuseUnsound, watchSession } from "./sound-session.js";

export interface AdapterReplayOptions {
  /** Where a session's id is looked up. Default: `$REWIND_STORE`, else `.rewind`. */
  store?: string;
  /** JSON paths in an output, and patterns in its text, that do not count. */
  ignore?: { paths?: string[]; patterns?: string[] };
  /** Added to the session's own rules. */
  redact?: RedactOption;
  /** Those that the session was recorded with. */
  serializers?: readonly Serializer[];
  /** Put the redacted values in the divergence, beside their fingerprints. Default: false. */
  showValues?: boolean;
}

export interface AdapterReplay {
  schemaVersion: 1;
  /** The session's id, or its fingerprint when it looks like a secret. */
  session: string;
  /** How many steps matched before the first divergence, and how many there were to check. */
  matched: number;
  total: number;
  /** Steps that are not checked, and are not in `total`. */
  skipped: { step: number; reason: "inside-tool" | "partial" }[];
  divergence: Divergence | null;
}

/**
 * Gives each recorded input to the adapter of its kind, in order, and stops at the first that does not do what was
 * recorded. Adapters run for real. Throws an `IntegrityError` if the recording is damaged, before or after.
 */
export async function replayWithAdapters(
  source: string | Cassette,
  adapters: Adapters,
  options: AdapterReplayOptions = {},
): Promise<AdapterReplay> {
  if (typeof source === "string") {
    return replaySessionWithAdapters(await openSession(source, openStore(options.store)), adapters, options);
  }
  const result = await replaySessionWithAdapters(openCassette(source), adapters, options);
  openCassette(source);
  return result;
}

/** The same, for a session that is already open. */
export async function replaySessionWithAdapters(
  session: Session,
  adapters: Adapters,
  { ignore, redact, serializers, showValues }: AdapterReplayOptions = {},
): Promise<AdapterReplay> {
  refuseUnsound(session);
  checkAdapters(adapters);
  const refuseChanged = watchSession(session);
  const redactor = new Redactor(mergeRules(session.facts.rules, rulesOf(redact)));
  const check = { adapters, redactor, ignore: new Ignore(ignore ?? {}), serializers, showValues };
  const steps = session.steps.filter((step) => !whySkipped(step));
  const skipped = session.steps.flatMap((step) => {
    const reason = whySkipped(step);
    return reason ? [{ step: step.step, reason }] : [];
  });

  let matched = 0;
  let divergence: Divergence | null = null;
  for (const step of steps) {
    divergence = (await checkStep(step, check)) ?? null;
    if (divergence) break;
    matched++;
  }
  await refuseChanged();
  const id = unlessSecret("id", session.id, redactor);
  return { schemaVersion: 1, session: id, matched, total: steps.length, skipped, divergence };
}

/** A tool's adapter makes the calls inside it itself, and a call that the agent gave up on has no output to compare. */
function whySkipped({ within, outcome }: Step): "inside-tool" | "partial" | undefined {
  if (within !== undefined) return "inside-tool";
  return outcome === "complete" || outcome === "error" ? undefined : "partial";
}
