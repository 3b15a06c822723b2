/** Checks a user's edits, and turns them into a fork's step and settings. */

import { option } from "../base/advice.js";
import { assertInput, assertOneOf } from "../base/assertions.js";
import { isObject } from "../base/json.js";
import { keysOf } from "../base/json-path.js";
import type { TransformRequest } from "../engine/fork/edited-calls.js";
import { checkBaseUrl } from "../engine/fork/live-address.js";
import {
  type ForkSettings,
  hasRequestEdits,
  type MessageText,
  type RequestEdits,
  SCOPES,
  TOOL_MISS_POLICIES,
  type ToolMissPolicy,
} from "../engine/fork/settings.js";
import { StandingEdit } from "../engine/fork/standing-edit.js";
import { type StepChoice, selectStep } from "../inspect/select-step.js";
import { unsupported } from "../providers/conversion.js";
import type { Overrides } from "../providers/fitting.js";
import { PROVIDER_CHOICES, vendorNamed } from "../providers/registry.js";
import type { Session } from "../session/session.js";
import { describeCall, type Step } from "../session/step.js";
import { KINDS, STEP_KINDS } from "../session/step-kinds.js";
import { encodeValue } from "../session/values/encode.js";
import type { Serializer } from "../session/values/serializer.js";

/** What to change at the fork step. With nothing, the step is simply asked again. */
export interface Edits extends Omit<RequestEdits, "setMessages"> {
  /** `index` counts messages as `context` shows them, and from the end when it is negative. */
  setMessage?: MessageText | MessageText[];
  /** These three replace the step's answer, and no call is made there. */
  response?: string;
  toolResult?: unknown;
  input?: string;
  /** Gets the provider's own request, and returns the one to send. It holds as far as `system` would. */
  transformRequest?: TransformRequest;
}

export interface LiveOptions {
  /** Default: `error`. */
  toolMiss?: ToolMissPolicy;
  baseUrl?: string;
  /** For how many seconds a live model call may send nothing. Default: 600. */
  callTimeout?: number;
}

const REQUEST_EDITS = ["system", "model", "provider", "maxTokens", "appendUser", "setMessage", "set", "unset", "scope"];
export const ANSWER_EDITS = ["response", "toolResult", "input"] as const;
const EDIT_NAMES = [...REQUEST_EDITS, ...ANSWER_EDITS, "transformRequest"];

/** The step to fork at. With none chosen, there must be only one that the edits fit. */
export function forkStepOf(session: Session, choice: StepChoice, edits: Edits, selector?: string): Step {
  const [answer, ...others] = ANSWER_EDITS.filter((name) => edits[name] !== undefined);
  assertInput(others.length === 0, `A step has one answer, and both ${answer} and ${others[0]} were given.`);
  const kinds = answer && STEP_KINDS.filter((kind) => KINDS[kind].answerEdit === answer);
  const kind = kinds?.[0] ?? "model";
  // A turn's answer is that of its last call.
  const lastOfTurn = answer === "response";
  const step = selectStep(session, choice, {
    selector,
    lastOfTurn,
    kind: choice.step === undefined ? kind : undefined,
  });
  const misfit = `Step ${step.step} is ${describeCall(step)}, and ${answer} replaces the answer of a ${kind} step.`;
  assertInput(!kinds || kinds.includes(step.kind), misfit);
  return step;
}

/** Checks what came from the user, and gives it in the engine's form. */
export function forkSettings(
  step: Step | undefined,
  edits: Edits,
  { toolMiss = "error", baseUrl, callTimeout }: LiveOptions,
  serializers?: readonly Serializer[],
): ForkSettings {
  const { setMessage, response, toolResult, input, transformRequest, ...request } = edits;
  for (const name of Object.keys(edits)) assertOneOf("override", name, EDIT_NAMES);
  assertOneOf("provider", request.provider, PROVIDER_CHOICES);
  assertOneOf("scope", request.scope, SCOPES);
  assertOneOf("tool-miss policy", toolMiss, TOOL_MISS_POLICIES);
  const { maxTokens = 1 } = request;
  assertInput(Number.isInteger(maxTokens) && maxTokens > 0, "The token limit must be a whole number, from 1.");
  checkOverrides(request);
  assertInput(callTimeout === undefined || callTimeout > 0, "The timeout must be a number of seconds above 0.");
  const provider = vendorNamed(request.provider)?.name;
  const encodedResult = toolResult === undefined ? undefined : encodeValue(toolResult, serializers).json;
  const settings = {
    at: step?.step,
    request: { ...request, provider, setMessages: setMessage && [setMessage].flat() },
    answer: { response, input, toolResult: encodedResult },
    toolMiss,
    baseUrl: baseUrl && checkBaseUrl(baseUrl),
    callTimeout,
  };
  const { api } = step?.kind === "model" ? step : {};
  if (api && response !== undefined && !api.renderResponse) {
    throw unsupported(api, "renderResponse", "The answer cannot be replaced");
  }
  if (api && (hasRequestEdits(settings.request) || transformRequest) && !api.editRequest) {
    throw unsupported(api, "editRequest", "The request cannot be edited");
  }
  // Made only to have an index that is out of range refused before anything runs.
  const recorded = step?.kind === "model" && !step.rebuilt && step.modelRequest();
  if (recorded) new StandingEdit(settings.request, recorded, undefined);
  return settings;
}

function checkOverrides({ set = {}, unset = [] }: Overrides): void {
  assertInput(isObject(set), 'set takes the values by their paths, as in { temperature: 0, "text.verbosity": "low" }.');
  assertInput(Array.isArray(unset), 'unset takes a list of paths, as in ["temperature"].');
  for (const path of [...Object.keys(set), ...unset]) {
    const [first] = typeof path === "string" ? keysOf(path) : [];
    assertInput(first, `${JSON.stringify(path)} is not a path in a request, such as temperature or text.verbosity.`);
    assertInput(
      first !== "stream",
      "The agent reads its answer as a stream or as a whole, so stream cannot be changed.",
    );
    assertInput(
      first !== "model",
      "The model decides what else the request may hold.",
      `Change it with ${option("model")}.`,
    );
  }
}
