/** Where in a session some edits begin, so that all before it can be served. */

import { assertInput } from "../../base/assertions.js";
import type { RequestEdits } from "../../engine/fork/settings.js";
import { StandingEdit } from "../../engine/fork/standing-edit.js";
import { ownSteps } from "../../inspect/nesting.js";
import type { StepChoice } from "../../inspect/select-step.js";
import { systemTextOf } from "../../providers/messages.js";
import { changesRequest } from "../../runners/resend/one-call.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { KINDS } from "../../session/step-kinds.js";
import { isUpkeep } from "../../session/traits.js";
import { ANSWER_EDITS, type Edits, forkSettings } from "../edits.js";

/** The share of their words that two prompts must have in common, for one to be taken for a new version of the other. */
const REWORDING = 0.4;

export type Place = Pick<StepChoice, "step" | "site">;

/** A prompt belongs to one agent. A model and its settings are the same for every call that asks that model. */
export function withDefaultScope(edits: Edits, { site }: Place): Edits {
  const editsPrompt = (edits.system ?? edits.appendUser ?? edits.setMessage ?? edits.transformRequest) !== undefined;
  return { ...edits, scope: edits.scope ?? (site !== undefined ? "site" : editsPrompt ? "agent" : "model") };
}

/** `hasOthers`: steps of the same kind are left alone, so the user may have meant those. */
export interface FirstChange {
  step: Step;
  hasOthers: boolean;
}

/** Nothing when the edits leave the run as it was. With no agent to go on, only the last call can be asked again. */
export function firstChange(
  session: Session,
  edits: Edits,
  place: Place,
  withoutAgent = false,
): FirstChange | undefined {
  const isAtPlace = ({ step, site }: Step) => step === (place.step ?? step) && site === (place.site ?? site);
  const steps = ownSteps(session).filter(isAtPlace);
  const answer = ANSWER_EDITS.find((name) => edits[name] !== undefined);
  if (answer) {
    const [step, other] = steps.filter((one) => KINDS[one.kind].answerEdit === answer && !isUpkeep(one));
    return step && { step, hasOthers: other !== undefined };
  }

  const calls = steps.filter(({ kind }) => kind === "model");
  const main = mainCall(calls, edits.system);
  const isChosen = (place.step ?? place.site) !== undefined;
  const hasNone = isChosen && !session.steps.some((step) => step.kind === "model" && isAtPlace(step));
  assertInput(main || hasNone, "It has no model call to edit outside a tool or a command, and those are served whole.");
  if (!main) return undefined;
  const { request } = forkSettings(main, { ...edits, setMessage: undefined }, {});
  const meant = calls.filter((call) =>
    call.step < main.step ? reaches(call, main, request) : reaches(main, call, request),
  );
  const isChanged = (step: Step) =>
    edits.setMessage !== undefined || changesRequest(session, step, request, edits.transformRequest);
  const step = meant.slice(withoutAgent ? -1 : 0).find(isChanged);
  return step && { step, hasOthers: meant.length < calls.length };
}

/**
 * A call of the agent that edits are meant for, and not of a router, a title or a guardrail around it. That is the one
 * whose prompt the new one is a rewording of, else the last that has tools, else the last.
 */
function mainCall(calls: Step[], newPrompt = ""): Step | undefined {
  const wordsOf = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const wanted = wordsOf(newPrompt);
  const rankOf = (call: Step) => {
    const { messages = [], tools = [] } = call.modelRequest() ?? {};
    const words = wordsOf(systemTextOf(messages));
    const shared = [...words].filter((word) => wanted.has(word)).length;
    const likeness = shared / Math.max(1, words.size + wanted.size - shared);
    return likeness >= REWORDING ? 1 + likeness : Number(tools.length > 0);
  };
  const ranks = calls.map(rankOf);
  return calls[ranks.lastIndexOf(Math.max(...ranks))];
}

/** Whether edits that begin at `first` hold at `last`. */
function reaches(first: Step, last: Step, { scope }: RequestEdits): boolean {
  const [from, to] = [first.modelRequest(), last.modelRequest()];
  if (first === last || !from || !to) return first === last;
  const edit = new StandingEdit({ scope }, from, first.site);
  edit.isLaterTurn = first.track !== last.track;
  return edit.editFor(to, last.site).applies;
}
