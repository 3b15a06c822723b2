/** Reduces a call to hashed keys, by which the calls of one conversation are found across traces. */

import { hash } from "node:crypto";
import { bodyText } from "../../../exporters/body.js";
import { asLabel, asObject, parseJson } from "../../base/json.js";
import { answerIds, isUniqueId, reporterOf } from "../../conventions/call-ids.js";
import { withSortedKeys } from "../../inspect/diff/content-text.js";
import { callIdsOf, type Message, type Part, resultsOf, textOf, toolCallsOf } from "../../providers/messages.js";
import type { ModelRequest, ModelResponse } from "../../providers/provider.js";
import type { Step } from "../../session/step.js";

/** Many conversations get "Yes.", so that identifies none of them. */
const MIN_DISTINCTIVE_ANSWER = 20;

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
  /** Hashes of its answer's ids, which another report of the same call has too. */
  ids: string[];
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
  const place = {
    startMs,
    endMs: startMs + durationMs,
    process: digest(resource.sort()),
    scope: digest(reporterOf(span)),
  };
  if (kind === "tool") return { kind, ...place, ids: [], gives: [], needs: toolNeeds(step), asked: [], answers: [] };

  const request = step.modelRequest();
  const history = request?.messages.filter(({ role }) => role !== "system") ?? [];
  const system = digest(request?.messages.filter(({ role }) => role === "system").map(words));
  const response = step.modelResponse();
  const given = step.failure ? { gives: [], asked: [] } : givenBy(history, response);
  // An id that a server merely counted up says nothing about the calls of another process.
  const ids = answerIds(response?.id, response?.messages[0]).map((id) => digest(id, isUniqueId(id) || place.process));
  return { kind, ...place, system, model: step.name, ids, ...given, ...neededBy(history, request) };
}

function givenBy(history: Message[], response?: ModelResponse): Pick<CallLinks, "gives" | "asked"> {
  const choices = response?.messages.length ? response.messages : [{ role: "assistant", parts: [] } as Message];
  const asked = choices.flatMap(callIdsOf);
  const gives = [
    ...(response?.id ? [responseKey(response.id)] : []),
    ...choices.flatMap((choice) => turnKeys(history, [choice])),
    ...choices.flatMap(toolCallsOf).map((call) => toolKey(call.name, call.arguments)),
    ...asked.filter(Boolean).map(idKey),
  ];
  return { gives: [...new Set(gives)], asked };
}

/** The turn that a request continues is its last run of assistant messages, with the tool results after it. */
function neededBy(history: Message[], request?: ModelRequest): Pick<CallLinks, "needs" | "answers"> {
  const end = history.findLastIndex(isAnswer) + 1;
  const start = history.slice(0, end).findLastIndex((message) => !isAnswer(message)) + 1;
  const turn = history.slice(start, end);
  const before = history.slice(0, start);
  const results = history.slice(end).flatMap(resultsOf);
  const answers = [...turn.flatMap(toolCallsOf), ...results].flatMap((part) => idOf(part) ?? []);
  const resultsStart = history.findLastIndex(({ parts }) => parts[0]?.type !== "tool_call_response") + 1;
  const input = turn.length > 0 ? before : history.slice(0, resultsStart);
  const needs = [
    ...(request?.previousResponseId ? [responseKey(request.previousResponseId)] : []),
    ...uniqueIdKeys(results),
    ...(turn.length > 0 ? turnKeys(before, turn) : []),
    // Some instrumentations lose a call's whole answer. That call then shows only by its input.
    ...(turn.length > 0 || results.length > 0 ? turnKeys(input, []) : []),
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

function digest(...values: unknown[]): string {
  return hash("sha256", JSON.stringify(values), "base64url").slice(0, 16);
}

/** `!` marks a key made of an id that no other conversation has. */
function responseKey(id: string): string {
  return `!${digest("response", id)}`;
}

function idKey(id: string): string {
  return `${isUniqueId(id) ? "!" : ""}${digest("id", id)}`;
}

export function isUnique(key: string): boolean {
  return key.startsWith("!");
}

function toolKey(name: string, input: unknown): string {
  return digest("tool", name, withSortedKeys(input));
}

/** The keys of one answer to one history: the call that gave it and the call that resends it both compute these. */
function turnKeys(history: Message[], answer: Message[]): string[] {
  const keys = uniqueIdKeys(answer.flatMap(({ parts }) => parts));
  if (history.length === 0) return keys;
  const text = answer.map(words).join("");
  keys.push(digest("history", transcript(history), text));
  // An agent that trims or summarises its history still resends the last exchange.
  if (text.length >= MIN_DISTINCTIVE_ANSWER) keys.push(digest("exchange", transcript(history.slice(-1)), text));
  return keys;
}

function uniqueIdKeys(parts: Part[]): string[] {
  const ids = parts.flatMap((part) => [idOf(part) ?? "", part.wire?.itemId ?? ""]);
  return ids.map(idKey).filter(isUnique);
}

function idOf(part: Part): string | undefined {
  if (isReference(part)) return asLabel(asObject(part.value).id);
  return "id" in part ? part.id : undefined;
}

function isReference(part: Part): part is Extract<Part, { type: "other" }> {
  return part.type === "other" && part.name === "item_reference";
}

/** Keeps only text, media and tool results, since instrumentations drop or rewrite the rest, and split messages differently. */
function transcript(messages: Message[]): string {
  const isKept = ({ type }: Part) => type === "tool_call_response" || type === "blob" || type === "uri";
  const digests = ({ parts }: Message) => parts.filter(isKept).map((part) => digest(part));
  return messages.flatMap((message) => [words(message), ...digests(message)]).join("");
}

function words(message: Message): string {
  return textOf(message).replace(/\s+/g, "");
}
