import { bodyOf } from "../../../exporters/body.js";
import { locatePlaceholders } from "../../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { asObject, isObject } from "../../base/json.js";
import { firstDifference, type JsonDifference } from "../../base/json-difference.js";
import type { Ignore } from "../../engine/matching/ignore.js";
import { TAG } from "../../session/values/serializer.js";
import { type CallOutput, jsonOrText } from "./recorded-call.js";

/** Where two outputs first differ, once both are redacted. */
export function compareOutputs(
  recorded: CallOutput,
  live: CallOutput,
  { redactor, ignore }: { redactor: Redactor; ignore: Ignore },
): JsonDifference | undefined {
  const expected = comparableOutput(recorded, redactor);
  const actual = comparableOutput(live, redactor);
  if (recorded.threw !== live.threw) return { path: [], expected, actual };
  const tolerates = (difference: JsonDifference) => equalExceptSecrets(difference) || ignore.tolerates(difference);
  const difference = firstDifference(expected, actual, tolerates);
  return difference && stopAtEncodedValue({ path: difference.path, expected, actual });
}

/** Errors are compared by name and message alone: their other fields tend to hold ports and request ids. */
export function comparableOutput({ threw, json }: CallOutput, redactor: Redactor): unknown {
  const value = jsonOrText(redactor.response(bodyOf(json), []).body.data);
  if (!threw || asObject(value)[TAG] !== "Error") return value;
  const { name, message } = asObject(asObject(value).value);
  return { name, message };
}

/** A placeholder is named after the variable that held the secret, which differs from one machine to the next. */
function equalExceptSecrets({ expected, actual }: JsonDifference): boolean {
  if (typeof expected !== "string" || typeof actual !== "string") return false;
  return JSON.stringify(aroundPlaceholders(expected)) === JSON.stringify(aroundPlaceholders(actual));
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
