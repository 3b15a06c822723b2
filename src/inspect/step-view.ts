/** One step as the web page and the report show it. */

import { type Message, withoutWire } from "../providers/messages.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import type { StepValues } from "../session/step-values.js";
import { describeArguments, describeResults } from "../session/step-values.js";
import { describeValue } from "../session/values/describe.js";
import { changeOf, differingFields } from "./diff/changes.js";
import { stepDetail } from "./step-detail.js";

/** How many model calls back a conversation is looked for, among those that are interleaved with it. */
const LOOK_BACK = 8;
const INDENT = "  ";

export type StepView = Awaited<ReturnType<typeof stepView>>;

export async function stepView(step: Step, session: Session) {
  const { request, response, values, ...detail } = await stepDetail(step, session);
  const previous = step.kind === "model" ? previousCall(step, request.messages ?? [], session) : undefined;
  const differing = previous ? differingFields(previous, step) : [];
  const changes = differing.filter((pair) => pair.every((field) => field?.group !== "output")).map(changeOf);
  return {
    ...detail,
    spanId: step.span.spanId,
    // The parsed bodies would double the size, and the page has their text.
    request: { ...request, json: undefined },
    response: { ...response, json: undefined },
    values: values && !detail.command ? describeValues(step, values) : null,
    /** How this request differs from that of the previous model call. */
    since: previous ? { step: previous.step, changes } : null,
  };
}

function describeValues({ kind }: Step, values: StepValues) {
  const thrown = values.thrown === undefined ? null : describeValue(values.thrown, INDENT);
  return { arguments: describeArguments(kind, values, INDENT), results: describeResults(kind, values, INDENT), thrown };
}

/** The latest call whose last message this one repeats, and else simply the latest. */
function previousCall(step: Step, messages: Message[], { steps }: Session): Step | undefined {
  const calls = steps.slice(0, step.step).filter(({ kind }) => kind === "model");
  const nearestFirst = calls.slice(-LOOK_BACK).reverse();
  const textOf = (message: Message) => JSON.stringify(withoutWire([message]));
  const isContinued = (call: Step) => {
    const last = call.modelRequest()?.messages.at(-1);
    const wanted = last && textOf(last);
    return messages.findLast((message) => message.role === last?.role && textOf(message) === wanted) !== undefined;
  };
  return nearestFirst.find(isContinued) ?? nearestFirst[0];
}
