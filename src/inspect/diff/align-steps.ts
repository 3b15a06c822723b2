import type { Step } from "../../session/step.js";
import { isModelCall } from "../../session/step-kinds.js";
import { align, type Pair } from "./align.js";
import { fingerprint } from "./content-text.js";
import { type Field, fieldsOf, withoutLoopbackPort } from "./fields.js";

/** Only hashes are held: the requests of a long run do not fit in memory together. */
interface Signed {
  step: Step;
  /** What was called. A fork may change the model, so its name is no part of this. */
  callee: string;
  input: string;
  output: string;
}

/** Pairs the steps that asked and got the same, then those that share one of the two, then calls to the same thing. */
export function alignSteps(a: Step[], b: Step[]): Pair<Step>[] {
  const pairs = align(a.map(sign), b.map(sign), [
    ({ callee, input, output }) => callee + input + output,
    ({ callee, input }) => callee + input,
    ({ callee, output }) => callee + output,
    ({ callee, step }) => callee + step.site,
    ({ callee }) => callee,
  ]);
  return pairs.map(([left, right]) => [left?.step, right?.step]);
}

function sign(step: Step): Signed {
  const fields = fieldsOf(step);
  const hash = (group: Field["group"]) =>
    fingerprint(JSON.stringify(fields.filter((field) => field.group === group).map(({ text }) => text)));
  const callee = isModelCall(step) ? step.kind : `${step.kind} ${withoutLoopbackPort(step.name)}`;
  return { step, callee, input: hash("input"), output: hash("output") };
}
