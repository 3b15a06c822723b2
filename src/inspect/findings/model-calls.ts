/** What the detectors need of each model call, read once. */
import { type Message, type Part, textOf } from "../../providers/messages.js";
import { unlessUndecodable } from "../../session/exact-step.js";
import { endingPrompt, requestSummarizer } from "../../session/request-summaries.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { readResponse } from "../../session/step-content.js";
import { perSession } from "../per-session.js";
import { mapInSlices } from "../slices.js";

/** A limit up to this leaves room for a title or a label, and not for an answer. */
const SHORT_LIMIT = 100;
/** Up to this many requests are quicker to read whole than by what each adds to the one before. */
const FEW_CALLS = 20;

export type ToolResult = Extract<Part, { type: "tool_call_response" }>;

export interface ModelCall {
  step: Step;
  /** Absent when the call failed. */
  answer?: Message;
  /** The text of the user's message that the request ends on. */
  prompt?: string;
  /** The tools' results that follow the model's last message in the request. */
  results: ToolResult[];
  maxTokens: number;
  mustCallTool: boolean;
  /** A probe, a title or a label, which the agent asks for besides its work. */
  isAside: boolean;
  /** Those in the request, if they were found without expanding it. */
  placeholders?: string[];
}

/** Reads each call once. It is quickest when it is given them in order. */
const callReader = perSession((session: Session) => {
  const steps = session.steps.filter(({ kind, rebuilt }) => kind === "model" && !rebuilt?.mayBeDuplicate);
  const summaryOf = steps.length > FEW_CALLS ? requestSummarizer() : undefined;
  const known = new Map<Step, ModelCall>();
  const read = (step: Step): ModelCall => {
    if (!known.has(step)) known.set(step, readCall(step, summaryOf));
    return known.get(step) as ModelCall;
  };
  return { steps, read };
});

/** Does the slow part of `modelCalls`, with pauses. */
export async function readModelCallsInSlices(session: Session): Promise<void> {
  const { steps, read } = callReader(session);
  await mapInSlices(steps, read);
}

export const modelCalls = perSession((session: Session): Map<Step, ModelCall> => {
  const { steps, read } = callReader(session);
  const calls = steps.map(read);
  // An agent whose every call is short has no other work.
  const hasOtherWork = calls.some(({ isAside }) => !isAside);
  for (const call of calls) call.isAside = call.maxTokens <= 1 || (call.isAside && hasOtherWork);
  return new Map(calls.map((call) => [call.step, call]));
});

function readCall(step: Step, summaryOf?: ReturnType<typeof requestSummarizer>): ModelCall {
  const summary = unlessUndecodable(() => summaryOf?.(step));
  const request = summary?.abridged ?? unlessUndecodable(step.modelRequest);
  const { messages = [], tools = [], maxTokens = Infinity, toolChoice } = request ?? {};
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const results = latest.flatMap(({ parts }) => parts.filter((part) => part.type === "tool_call_response"));
  const prompt = endingPrompt(messages);
  return {
    step,
    answer: step.failure === undefined ? readResponse(step)?.messages[0] : undefined,
    prompt: prompt && textOf(prompt),
    results,
    maxTokens,
    mustCallTool: toolChoice === "required" || typeof toolChoice === "object",
    isAside: maxTokens <= SHORT_LIMIT && tools.length + results.length === 0,
    placeholders: summary?.placeholders,
  };
}
