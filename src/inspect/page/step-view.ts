/** One step as the web page and the report show it. */

import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { type Message, withoutWire } from "../../providers/messages.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { isModelCall } from "../../session/step-kinds.js";
import type { StepValues } from "../../session/step-values.js";
import { describeArguments, describeResults } from "../../session/step-values.js";
import { turnsOf } from "../../session/turns.js";
import { describeValue } from "../../session/values/describe.js";
import { changeOf, differingFields } from "../diff/changes.js";
import { sharedMessages } from "../diff/fields.js";
import { groupDetail } from "../group-detail.js";
import { type Group, isGroup } from "../groups.js";
import { perSession } from "../per-session.js";
import { stepDetail } from "../step-detail.js";
import { wasMadeUp } from "../totals.js";
import { valuesOf } from "./conversation.js";
import { framesAround } from "./frames.js";
import { remainsOf } from "./lost-text.js";
import { queryOf } from "./query-rows.js";

/** How many model calls back a conversation is looked for, among those that are interleaved with it. */
export const LOOK_BACK = 8;
const INDENT = "  ";

const turnsByFirstStep = perSession((session) => new Map(turnsOf(session).map((turn) => [turn.track.steps[0], turn])));

export type StepView = Awaited<ReturnType<typeof stepView>>;

/** `read` may give an abridged step that keeps its history. It is asked for this step, and for the model calls just before. */
export async function rowView(item: Step | Group, session: Session, read = (step: Step) => step) {
  return isGroup(item) ? { group: groupDetail(session, item.id) } : { step: await stepView(item, session, read) };
}

async function stepView(step: Step, session: Session, read: (step: Step) => Step) {
  const asked = read(step);
  const { request, response, values, ...detail } = await stepDetail(step, session, asked);
  const { messages = [] } = request;
  const previous = step.kind === "model" ? previousCall(step, messages, session, read) : undefined;
  const resent = sharedMessages(previous?.modelRequest()?.messages ?? [], messages);
  const differing = previous ? differingFields(previous, asked, [resent, resent]) : [];
  const changes = differing.filter((pair) => pair.every((field) => field?.group !== "output")).map(changeOf);
  const turn = turnsByFirstStep(session).get(step);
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
function previousCall(
  step: Step,
  messages: Message[],
  { steps }: Session,
  read: (step: Step) => Step,
): Step | undefined {
  const nearestFirst: Step[] = [];
  for (let at = step.step - 1; at >= 0 && nearestFirst.length < LOOK_BACK; at--)
    if (steps[at]?.kind === "model") nearestFirst.push(read(steps[at] as Step));
  const textOf = (message: Message) => JSON.stringify(withoutWire([message]));
  const isContinued = (call: Step) => {
    const last = call.modelRequest()?.messages.at(-1);
    const wanted = last && textOf(last);
    return messages.findLast((message) => message.role === last?.role && textOf(message) === wanted) !== undefined;
  };
  return nearestFirst.find(isContinued) ?? nearestFirst[0];
}
