/** One step as the web page and the report show it. */

import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import { type Message, withoutWire } from "../providers/messages.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { isModelCall } from "../session/step-kinds.js";
import type { StepValues } from "../session/step-values.js";
import { describeArguments, describeResults } from "../session/step-values.js";
import { turnsOf } from "../session/turns.js";
import { describeValue } from "../session/values/describe.js";
import { valuesOf } from "./conversation.js";
import { changeOf, differingFields } from "./diff/changes.js";
import { framesAround } from "./frames.js";
import { groupDetail } from "./group-detail.js";
import { type Group, isGroup } from "./groups.js";
import { remainsOf } from "./lost-text.js";
import { queryOf } from "./query-rows.js";
import { stepDetail } from "./step-detail.js";
import { wasMadeUp } from "./totals.js";

/** How many model calls back a conversation is looked for, among those that are interleaved with it. */
const LOOK_BACK = 8;
const INDENT = "  ";

export type StepView = Awaited<ReturnType<typeof stepView>>;

export async function rowView(item: Step | Group, session: Session) {
  return isGroup(item) ? { group: groupDetail(session, item.id) } : { step: await stepView(item, session) };
}

async function stepView(step: Step, session: Session) {
  const { request, response, values, ...detail } = await stepDetail(step, session);
  const previous = step.kind === "model" ? previousCall(step, request.messages ?? [], session) : undefined;
  const differing = previous ? differingFields(previous, step) : [];
  const changes = differing.filter((pair) => pair.every((field) => field?.group !== "output")).map(changeOf);
  const turn = turnsOf(session).find(({ track }) => track.steps[0] === step);
  const remains = remainsOf(step);
  const wasSent = session.facts.parent && isModelCall(step) && step.provenance !== "recorded" && !wasMadeUp(step);
  return {
    ...detail,
    hasHoles: remains !== undefined,
    // The parsed bodies would double the size, and the page has their text.
    request: { ...request, json: undefined, body: remains?.request ?? request.body },
    response: { ...response, json: undefined, body: remains?.response ?? response.body },
    /** The turn that begins with it. */
    turn: turn ? valuesOf(turn) : null,
    adjustments: step.adjustments ?? [],
    /** Those in a fork's live request. With no agent to supply the secrets, they were sent as they are. */
    placeholders: wasSent && session.facts.withoutAgent ? placeholdersIn(request.body) : [],
    query: step.kind === "db" && values ? queryOf(values) : null,
    frames: framesAround(step, session),
    values: values && !detail.command ? describeValues(step, values) : null,
    /** How this request differs from that of the previous model call. */
    since: previous && !remains ? { step: previous.step, changes } : null,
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
