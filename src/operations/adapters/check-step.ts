import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { bodyOf } from "../../../exporters/body.js";
import { locatePlaceholders, type PlaceholderAt, placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { PRESET_NAMES } from "../../../exporters/redaction/presets.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { haveSameKey } from "../../../exporters/redaction/tags.js";
import { asObject, isObject } from "../../base/json.js";
import { firstDifference, formatPath, type JsonDifference } from "../../base/json-difference.js";
import type { Ignore } from "../../engine/matching/ignore.js";
import { withSortedKeys } from "../../inspect/diff/content-text.js";
import type { Step } from "../../session/step.js";
import type { StepKind } from "../../session/step-kinds.js";
import { encodeValue } from "../../session/values/encode.js";
import { type Serializer, TAG } from "../../session/values/serializer.js";
import type { Adapters } from "./adapters.js";
import { adapterEvent, type CallOutput, jsonOrText, recordedCall, responseValue } from "./recorded-call.js";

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

export interface StepCheck {
  adapters: Adapters;
  redactor: Redactor;
  ignore: Ignore;
  serializers?: readonly Serializer[];
  showValues?: boolean;
}

/** Gives a step's input to its adapter. The result is null when the adapter does what was recorded. */
export async function checkStep(step: Step, check: StepCheck): Promise<Divergence | null> {
  const { adapters, redactor, serializers } = check;
  const label = { step: step.step, kind: step.kind, name: fingerprintIfSecret("name", step.name, redactor) };
  if (isIncomplete(step)) return { ...label, reason: "incomplete-step", path: "$", expected: null, actual: null };

  const call = recordedCall(step);
  const diverged = (reason: Divergence["reason"], path: string, expected: unknown, live?: unknown, threw = false) => ({
    ...label,
    reason,
    path: fingerprintIfSecret("path", path, redactor),
    expected: expected === undefined ? null : fingerprint(call.output.threw ? "error" : "value", expected),
    actual: live === undefined ? null : fingerprint(threw ? "error" : "value", live),
    ...(check.showValues && { values: { expected, actual: live } }),
  });
  const adapter = adapters[step.kind]?.bind(adapters);
  if (!adapter) return diverged("missing-adapter", "$", comparableOutput(call.output, redactor));

  const event = adapterEvent(step, call, serializers);
  const live = await runAdapter(step, () => adapter(event.input, event), serializers);
  // An adapter may have loaded its keys only now.
  redactor.refreshEnv();
  const difference = compareOutputs(call.output, live, check);
  if (!difference) return null;
  const { path, expected, actual } = difference;
  return diverged(live.threw ? "adapter-threw" : "output-differs", formatPath(path), expected, actual, live.threw);
}

function isIncomplete({ problem, rebuilt }: Step): boolean {
  if (problem !== undefined || rebuilt?.kept.input === false) return true;
  return rebuilt?.tool?.hasResult === false && rebuilt.tool.error === undefined;
}

async function runAdapter(step: Step, adapt: () => unknown, serializers?: readonly Serializer[]): Promise<CallOutput> {
  try {
    return { threw: false, json: encodeValue(await readToEnd(step, await adapt()), serializers).json };
  } catch (error) {
    return { threw: true, json: encodeValue(error, serializers).json };
  }
}

/** Reads a response or a stream to its end, into the form that the recorded one has. */
async function readToEnd(step: Step, output: unknown): Promise<unknown> {
  if (output instanceof Response && step.payload?.http) {
    const body = bodyOf(new Uint8Array(await output.arrayBuffer()));
    return responseValue(step, output.status, body, output.headers.get("content-type"));
  }
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output;
  const items: unknown[] = [];
  for await (const item of output as AsyncIterable<unknown>) items.push(item);
  return items;
}

/** Part of what is hashed, so that a fingerprint equals neither another domain's nor a plain hash of the text. */
type Domain = "value" | "error" | "id" | "name" | "path";

/** A hash of a JSON value, in which the order of keys does not count. */
function fingerprint(domain: Domain, value: unknown): string {
  return `sha256:${hash("sha256", `rewind-otel/adapters/1/${domain}\0${JSON.stringify(withSortedKeys(value))}`)}`;
}

export function fingerprintIfSecret(domain: Domain, text: string, redactor: Redactor): string {
  // Keys of an unknown shape have a long run that mixes both cases and digits. Words and hex ids do not.
  const runs = text.match(/[A-Za-z0-9]{24,}/g) ?? [];
  const holdsToken = runs.some((run) => /[a-z]/.test(run) && /[A-Z]/.test(run) && /\d/.test(run));
  const isSecret = holdsToken || redactor.text(text) !== text || placeholdersIn(text).length > 0;
  return isSecret ? fingerprint(domain, text) : text;
}

/** Where two outputs first differ, once both are redacted. */
function compareOutputs(recorded: CallOutput, live: CallOutput, { redactor, ignore }: StepCheck) {
  const expected = comparableOutput(recorded, redactor);
  const actual = comparableOutput(live, redactor);
  if (recorded.threw !== live.threw) return { path: [], expected, actual };
  const tolerates = (difference: JsonDifference) => equalExceptSecrets(difference) || ignore.tolerates(difference);
  const difference = firstDifference(expected, actual, tolerates);
  return difference && stopAtEncodedValue({ path: difference.path, expected, actual });
}

/** Errors are compared by name and message alone: their other fields tend to hold ports and request ids. */
function comparableOutput({ threw, json }: CallOutput, redactor: Redactor): unknown {
  const value = jsonOrText(redactor.response(bodyOf(json), []).body.data);
  if (!threw || asObject(value)[TAG] !== "Error") return value;
  const { name, message } = asObject(asObject(value).value);
  return { name, message };
}

/** A placeholder is named after the variable that held the secret, which differs from one machine to the next. */
function equalExceptSecrets({ expected, actual }: JsonDifference): boolean {
  if (typeof expected !== "string" || typeof actual !== "string") return false;
  const live = locatePlaceholders(actual);
  // A credential is new in each run. Another address or card is another answer.
  const isOtherData = ({ name, tag = "" }: PlaceholderAt, index: number) => {
    const other = live[index]?.tag ?? "";
    return PRESET_NAMES.includes(name.toLowerCase()) && haveSameKey(tag, other) && tag !== other;
  };
  return (
    !locatePlaceholders(expected).some(isOtherData) &&
    isDeepStrictEqual(aroundPlaceholders(expected), aroundPlaceholders(actual))
  );
}

function aroundPlaceholders(text: string): string[] {
  const found = locatePlaceholders(text);
  return [0, ...found.map(({ end }) => end)].map((from, index) => text.slice(from, found[index]?.start));
}

/** Follows `path` down both values and stops at a Date, a Map or the like, since our encoding means nothing to the user. */
function stopAtEncodedValue({ path, expected, actual }: JsonDifference, depth = 0): JsonDifference {
  const key = path[depth];
  const isTagged = [expected, actual].some((value) => isObject(value) && Object.hasOwn(value, TAG));
  if (key === undefined || isTagged) return { path: path.slice(0, depth), expected, actual };
  const child = (parent: unknown) => Object.getOwnPropertyDescriptor(parent, key)?.value;
  return stopAtEncodedValue({ path, expected: child(expected), actual: child(actual) }, depth + 1);
}
