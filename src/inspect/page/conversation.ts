/** A server's session as its customer saw it. */
import { asObject, parseJson } from "../../base/json.js";
import { textOf } from "../../providers/messages.js";
import type { Session } from "../../session/session.js";
import { hasError } from "../../session/step-content.js";
import type { Turn } from "../../session/turn-numbers.js";
import { questionIn } from "../../session/turn-text.js";
import { turnsOf } from "../../session/turns.js";
import { describeValue } from "../../session/values/describe.js";
import { TAG } from "../../session/values/serializer.js";
import { modelCalls } from "../findings/model-calls.js";

export type TurnView = ReturnType<typeof conversationOf>[number];

export function conversationOf(session: Session) {
  return turnsOf(session).map((turn) => {
    const { steps, startMs, ended } = turn.track;
    // A model that a tool asks, or that makes a title, does not speak to the customer.
    const calls = steps.flatMap((step) => (step.within === undefined && modelCalls(session).get(step)) || []);
    const spoken = calls.filter(({ isAside }) => !isAside);
    const last = spoken.at(-1)?.answer;
    const values = valuesOf(turn);
    return {
      ...values,
      question: values.question ?? (values.input === null ? spoken[0]?.prompt : undefined) ?? null,
      modelAnswer: (last && textOf(last)) || null,
      startedAt: new Date(startMs).toJSON(),
      ended,
      firstStep: steps[0]?.step ?? null,
      stepCount: steps.length,
      errors: steps.filter(hasError).length,
    };
  });
}

/** What the turn's function was given, and how it ended. `input` is null when it is no more than the question. */
export function valuesOf({ number, track: { facts } }: Turn) {
  const given = parseJson(facts.input ?? "");
  const isPlain = typeof given === "string" || asObject(given)[TAG] === "undefined";
  return {
    number,
    question: questionIn(given),
    input: isPlain ? null : describeValue(given, "  "),
    answer: facts.answer ?? null,
    thrown: facts.thrown ?? null,
  };
}
