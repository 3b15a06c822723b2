/** For going through a long conversation, whose requests together grow with the square of its turns. */
import { Attr } from "../../exporters/attributes.js";
import { redactSpan } from "../../exporters/redact-span.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import type { Message } from "../providers/messages.js";
import { unlessUndecodable } from "./exact-step.js";
import { requestSummarizer } from "./request-summaries.js";
import type { Session } from "./session.js";
import type { Step } from "./step.js";

/** The indexes of some messages: the first, and the one after the last. */
export type MessageRange = [from: number, to: number];

/**
 * Gives each step with a request body that lacks the middle of its history, which an earlier step has. With
 * `keepsHistory`, its `modelRequest` is whole all the same. Give it the steps in order.
 */
export function stepAbridger({ keepsHistory = false } = {}): (step: Step) => Step {
  const summaryOf = requestSummarizer({ keepsHistory });
  return (step) => {
    const summary = step.span.unverified ? undefined : unlessUndecodable(() => summaryOf(step));
    if (!summary || !step.payload) return step;
    const { abridged, history = abridged.messages, body } = summary;
    const request = { ...abridged, messages: history };
    const payload = { ...step.payload, requestBody: () => ({ data: body, encoding: "utf8" }) as const };
    return { ...step, payload, modelRequest: () => request };
  };
}

/** Whether a scan for secrets would change nothing. It reads a message in the few requests that end near it, and not in all. */
export function hasNothingToRedact({ spans, steps }: Session, redactor: Redactor): boolean {
  const abridge = stepAbridger();
  const stepOf = new Map(steps.map((step) => [step.span, step]));
  return spans.every((stored) => {
    const step = stepOf.get(stored);
    const body = step?.kind === "model" && abridge(step).payload?.requestBody().data;
    const attributeOf = (key: string) => [key, (key === Attr.requestBody && body) || stored.attributes[key]];
    const span = { ...stored, attributes: Object.fromEntries(Object.keys(stored.attributes).map(attributeOf)) };
    return redactSpan(span, redactor) === span;
  });
}

/** The messages after the system prompt that two histories have in the same places, up to the first that differs. */
export function sharedRange(a: Message[], b: Message[], isSame: (a: Message, b: Message) => boolean): MessageRange {
  let from = 0;
  while (a[from]?.role === "system" && b[from]?.role === "system") from++;
  let to = from;
  const end = Math.min(a.length, b.length);
  while (to < end && (a[to] === b[to] || isSame(a[to] as Message, b[to] as Message))) to++;
  return [from, to];
}
