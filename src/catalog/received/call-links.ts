import { bodyText } from "../../../exporters/body.js";
import { parseJson } from "../../base/json.js";
import { type Message, toolCallsOf } from "../../providers/messages.js";
import type { ModelRequest, ModelResponse } from "../../providers/provider.js";
import type { Step } from "../../session/step.js";
import {
  digest,
  idKey,
  idOf,
  isReference,
  responseKey,
  toolKey,
  transcript,
  turnKeys,
  uniqueIdKeys,
  words,
} from "./link-keys.js";

/** What joining needs to know of a call. Keys are hashes, so the index holds no content. */
export interface CallLinks {
  kind: "model" | "tool";
  startMs: number;
  endMs: number;
  /** Hashes of the process and of the instrumentation that reported the call, and of its system prompt. */
  process: string;
  scope: string;
  system?: string;
  model?: string;
  /** Hashes of its messages and of its token counts, where it has them: the same for two reports of one call. */
  whole?: string;
  usage?: string;
  /** The keys by which a later call may continue this one. */
  gives: string[];
  /** The keys by which it may continue an earlier one, the surest first. */
  needs: string[];
  /** The tool calls that it asked for, and those in the answer that it continues. */
  asked: string[];
  answers: string[];
}

export function linksOf(step: Step): CallLinks | undefined {
  const { kind, span, startMs, durationMs } = step;
  if (kind !== "model" && kind !== "tool") return undefined;
  const resource = Object.entries(span.resource).filter(([key]) => !key.startsWith("rewind."));
  const place = { startMs, endMs: startMs + durationMs, process: digest(resource.sort()), scope: digest(span.scope) };
  if (kind === "tool") return { kind, ...place, gives: [], needs: toolNeeds(step), asked: [], answers: [] };

  const request = step.modelRequest();
  const history = request?.messages.filter(({ role }) => role !== "system") ?? [];
  const system = digest(request?.messages.filter(({ role }) => role === "system").map(words));
  const given = step.failure ? { gives: [], asked: [] } : givenBy(history, step.modelResponse());
  const { inputTokens, outputTokens } = step.usage;
  const usage = outputTokens === undefined ? undefined : digest(inputTokens, outputTokens);
  return { kind, ...place, system, model: step.name, usage, ...given, ...neededBy(history, request) };
}

function givenBy(history: Message[], response?: ModelResponse): Pick<CallLinks, "gives" | "asked" | "whole"> {
  const choices = response?.messages.length ? response.messages : [{ role: "assistant", parts: [] } as Message];
  const calls = choices.flatMap(toolCallsOf);
  const gives = [
    ...(response?.id ? [responseKey(response.id)] : []),
    ...choices.flatMap((choice) => turnKeys(history, [choice])),
    ...calls.map((call) => toolKey(call.name, call.arguments)),
    ...calls.flatMap(({ id }) => (id ? [idKey(id)] : [])),
  ];
  const whole = history.length > 0 ? digest(transcript(history), choices.map(words)) : undefined;
  return { gives: [...new Set(gives)], asked: calls.flatMap(({ id }) => id ?? []), whole };
}

/** The turn that a request continues is its last run of assistant messages, with the tool results after it. */
function neededBy(history: Message[], request?: ModelRequest): Pick<CallLinks, "needs" | "answers"> {
  const end = history.findLastIndex(isAnswer) + 1;
  const start = history.slice(0, end).findLastIndex((message) => !isAnswer(message)) + 1;
  const turn = history.slice(start, end);
  const before = history.slice(0, start);
  const results = history.slice(end).flatMap(({ parts }) => parts.filter(({ type }) => type === "tool_call_response"));
  const answers = [...turn.flatMap(toolCallsOf), ...results].flatMap((part) => idOf(part) ?? []);
  const needs = [
    ...(request?.previousResponseId ? [responseKey(request.previousResponseId)] : []),
    ...uniqueIdKeys(results),
    ...(turn.length > 0 ? turnKeys(before, turn) : []),
    // Some instrumentations lose a call's whole answer. That call then shows only by its input.
    ...(turn.length > 0 || results.length > 0 ? turnKeys(turn.length > 0 ? before : withoutResults(history), []) : []),
  ];
  return { needs: [...new Set(needs)], answers: [...new Set(answers)] };
}

function toolNeeds({ name, payload, rebuilt }: Step): string[] {
  if (rebuilt?.tool?.callId) return [idKey(rebuilt.tool.callId)];
  return [toolKey(name, payload ? parseJson(bodyText(payload.requestBody())) : rebuilt?.tool?.arguments)];
}

function isAnswer({ role, parts }: Message): boolean {
  return role === "assistant" || parts.some(isReference);
}

function withoutResults(history: Message[]): Message[] {
  return history.slice(0, history.findLastIndex(({ parts }) => parts[0]?.type !== "tool_call_response") + 1);
}
