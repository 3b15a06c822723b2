import { bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { formatPath } from "../../base/json-path.js";
import type { Ignore } from "../../engine/matching/ignore.js";
import type { Step } from "../../session/step.js";
import type { StepKind } from "../../session/step-kinds.js";
import { encodeValue } from "../../session/values/encode.js";
import type { Serializer } from "../../session/values/serializer.js";
import type { Adapters } from "./adapters.js";
import { comparableEnding, compareEndings } from "./compare-endings.js";
import { fingerprint, unlessSecret } from "./fingerprint.js";
import { adapterEvent, type Ending, recordedCall, responseValue } from "./recorded-call.js";

export interface Divergence {
  step: number;
  kind: StepKind;
  /** Like `path`, a fingerprint when it looks like a secret. */
  name: string;
  /** `incomplete-step`: the session does not hold enough of the step to check it. */
  reason: "missing-adapter" | "adapter-threw" | "output-differs" | "incomplete-step";
  /** As in `$.items[0].price`. */
  path: string;
  /** Fingerprints of the redacted values at `path`. Null for a side that has none. */
  expected: string | null;
  actual: string | null;
  /** The redacted values themselves, only under `showValues`. */
  values?: { expected?: unknown; actual?: unknown };
}

export interface Check {
  adapters: Adapters;
  redactor: Redactor;
  ignore: Ignore;
  serializers?: readonly Serializer[];
  showValues?: boolean;
}

/** Gives a step's input to its adapter. Nothing when the adapter does what was recorded. */
export async function checkStep(step: Step, check: Check): Promise<Divergence | undefined> {
  const { adapters, redactor, serializers } = check;
  const place = { step: step.step, kind: step.kind, name: unlessSecret("name", step.name, redactor) };
  if (isIncomplete(step)) return { ...place, reason: "incomplete-step", path: "$", expected: null, actual: null };

  const call = recordedCall(step);
  const diverged = (reason: Divergence["reason"], path: string, expected: unknown, live?: unknown, threw = false) => ({
    ...place,
    reason,
    path: unlessSecret("path", path, redactor),
    expected: expected === undefined ? null : fingerprint(call.ending.threw ? "error" : "value", expected),
    actual: live === undefined ? null : fingerprint(threw ? "error" : "value", live),
    ...(check.showValues && { values: { expected, actual: live } }),
  });
  const adapter = adapters[step.kind]?.bind(adapters);
  if (!adapter) return diverged("missing-adapter", "$", comparableEnding(call.ending, redactor));

  const event = adapterEvent(step, call, serializers);
  const live = await endingOf(step, () => adapter(event.input, event), serializers);
  // An adapter may have loaded its keys only now.
  redactor.refreshEnv();
  const difference = compareEndings(call.ending, live, check);
  if (!difference) return undefined;
  const { path, expected, actual } = difference;
  return diverged(live.threw ? "adapter-threw" : "output-differs", formatPath(path), expected, actual, live.threw);
}

function isIncomplete({ problem, rebuilt }: Step): boolean {
  if (problem !== undefined || rebuilt?.kept.input === false) return true;
  return rebuilt?.tool?.hasResult === false && rebuilt.tool.error === undefined;
}

async function endingOf(step: Step, adapt: () => unknown, serializers?: readonly Serializer[]): Promise<Ending> {
  try {
    return { threw: false, json: encodeValue(await wholeOutput(step, await adapt()), serializers).json };
  } catch (error) {
    return { threw: true, json: encodeValue(error, serializers).json };
  }
}

/** Reads a response or a stream to its end, into the form that the recorded one has. */
async function wholeOutput(step: Step, output: unknown): Promise<unknown> {
  if (output instanceof Response && step.payload?.http) {
    const body = bodyOf(new Uint8Array(await output.arrayBuffer()));
    return responseValue(step, output.status, body, output.headers.get("content-type"));
  }
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output;
  const items: unknown[] = [];
  for await (const item of output as AsyncIterable<unknown>) items.push(item);
  return items;
}
