import type { SegmentFile } from "../../../exporters/format/lines.js";
import { textLines } from "../../../exporters/format/segment-reader.js";
import { readSessionFiles } from "../../../exporters/format/session-reader.js";
import { asObject, parseJson } from "../../base/json.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { type Adapter, recordedOutputAdapters } from "../adapters/adapters.js";
import { checkSession, flawOf } from "../adapters/check-session.js";

/** A step was altered in a copy. It passes only when the alteration is reported at that very step. */
export type Trial =
  | { result: "passed" | "failed"; alteredStep: number; caughtAtStep: number | null }
  | { result: "skipped"; reason: string };

export interface SelfCheck {
  /** One byte of the step's stored line is changed, and the hash chain must name that line. */
  chain: Trial;
  /** The step is given another output, and the comparison that adapters go through must name that step. */
  replay: Trial;
}

const skipped = (reason: string): Trial => ({ result: "skipped", reason });

/** Shows that the checks in a report can fail. It runs none of the user's code, and changes nothing that is stored. */
export async function selfCheck(session: Session): Promise<SelfCheck> {
  const { steps, integrity } = session;
  const skipBoth = (reason: string) => ({ chain: skipped(reason), replay: skipped(reason) });
  if (integrity.state === "altered") return skipBoth("the session is already altered");
  if (steps.length === 0) return skipBoth("the session has no steps");
  return { chain: tryChain(session), replay: await tryReplay({ ...session, steps: steps.map(withoutPrompt) }) };
}

function tryChain({ files, steps }: Session): Trial {
  const step = middleOf(steps);
  const segments = files.segments.map((segment) => withStepAltered(segment, step));
  const { integrity } = readSessionFiles({ ...files, segments });
  if (integrity.state !== "altered") return trialOf(step, undefined);
  const damaged = files.segments.find(({ name }) => name === integrity.segment);
  const line = damaged && [...textLines(damaged.bytes)].find(({ number }) => number === integrity.line);
  return trialOf(step, steps.find((one) => line && isLineOf(one, line.text))?.step);
}

/** The last digit of the span's start time changes, so that the line is still valid in all but its hash. */
function withStepAltered({ name, bytes }: SegmentFile, step: Step): SegmentFile {
  const line = [...textLines(bytes)].find(({ text }) => isLineOf(step, text));
  if (!line) return { name, bytes };
  const field = `"start":"${step.span.start}`;
  const at = line.raw.byteOffset - bytes.byteOffset + line.raw.indexOf(field) + field.length - 1;
  const copy = Buffer.from(bytes);
  copy.writeUInt8(copy.readUInt8(at) ^ 1, at);
  return { name, bytes: copy };
}

function isLineOf({ span }: Step, text: string): boolean {
  if (!text.includes(span.spanId)) return false;
  const { traceId, spanId } = asObject(parseJson(text));
  return traceId === span.traceId && spanId === span.spanId;
}

/** The adapters here give what was recorded whatever they are asked, and a long conversation's prompts are slow to read. */
function withoutPrompt(step: Step): Step {
  const { kind, payload } = step;
  if (kind !== "model" || !payload?.http) return step;
  return { ...step, payload: { ...payload, requestBody: () => ({ data: "{}", encoding: "utf8" }) } };
}

async function tryReplay(session: Session): Promise<Trial> {
  if (flawOf(session)) return skipped("steps may be missing from the session");
  // The unaltered session is checked first, because a step that differs anyway would be caught for the wrong reason.
  const asRecorded = recordedOutputAdapters();
  const control = await checkSession(session, asRecorded);
  const unchecked = new Set(control.skipped.map(({ step }) => step));
  const matching = session.steps.filter(({ step }) => !unchecked.has(step)).slice(0, control.matched);
  if (matching.length === 0) return skipped("the session does not begin with a step that can be compared");

  const step = middleOf(matching);
  const altering: Adapter = (input, event) =>
    event.step === step.step ? { alteredBySelfCheck: [event.output] } : asRecorded[event.kind](input, event);
  const adapters = { ...asRecorded, [step.kind]: altering };
  return trialOf(step, (await checkSession(session, adapters)).divergence?.step);
}

/** The middle step is used, so that a check which always names the first or the last cannot pass. */
function middleOf(steps: Step[]): Step {
  return steps[Math.floor(steps.length / 2)] as Step;
}

function trialOf({ step }: Step, caught: number | undefined): Trial {
  return { result: caught === step ? "passed" : "failed", alteredStep: step, caughtAtStep: caught ?? null };
}
