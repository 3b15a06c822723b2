/** Splits a step into labelled texts, which are what a diff compares and a search looks through. */

import { type Body, bodyBytes } from "../../../exporters/body.js";
import { asObject, parseJson } from "../../base/json.js";
import type { Message } from "../../providers/messages.js";
import type { ModelRequest, ModelResponse } from "../../providers/provider.js";
import { type MessageRange, sharedRange } from "../../session/abridged-steps.js";
import { headerValue } from "../../session/exact-step.js";
import { type ProcessStep, readProcessStep } from "../../session/process-step.js";
import type { Payload, Step } from "../../session/step.js";
import { decodedResponseBody, readResponse } from "../../session/step-content.js";
import { describeArguments, describeResults, type StepValues, stepValues } from "../../session/step-values.js";
import { fingerprint, messageText, valueText, withSortedKeys } from "./content-text.js";

const LOOPBACK_PORT = /\b(localhost|127\.0\.0\.1|\[::1\]):\d+/;
// biome-ignore format: a list of names
const SETTINGS = [
  "top_p", "top_k", "seed", "n", "stop", "stop_sequences", "frequency_penalty", "presence_penalty", "logit_bias",
  "reasoning", "reasoning_effort", "thinking", "verbosity", "parallel_tool_calls", "prompt",
];

/** One piece of a step that can differ, as text. */
export interface Field {
  /** As in `model`, `system`, `user`, `answer` or `result`. */
  label: string;
  text: string;
  /** `context` is what later calls send again. `input` is what this call is about. */
  group: "context" | "input" | "output";
  /** A message's index in its request. */
  message?: number;
  /** The part of a prompt that it belongs to, which third-party spans may not have kept. */
  keptAs?: "input" | "system" | "tools" | "settings";
}

/** Ids, headers, chunks, usage and timing are left out, since they differ between runs that did the same. */
export function fieldsOf(step: Step, skipped: MessageRange = [0, 0]): Field[] {
  const { outcome, failure } = step;
  const partial = outcome === "complete" || outcome === "error" ? undefined : outcome;
  return [
    ...contentFields(step, skipped),
    ...field("output", "error", failure),
    ...field("output", "outcome", partial),
  ];
}

/** The messages that two model calls both send, where their fields would be the same. */
export function sharedMessages(a: Message[], b: Message[]): MessageRange {
  return sharedRange(a, b, (one, other) => one.role === other.role && messageText(one) === messageText(other));
}

function contentFields(step: Step, skipped: MessageRange): Field[] {
  const command = readProcessStep(step);
  if (command) return commandFields(command);
  const values = stepValues(step);
  if (values) return valueFields(step, values);
  const request = step.modelRequest();
  if (request) return [...promptFields(step, request, skipped), ...answerFields(readResponse(step))];
  return step.payload ? httpFields(step.payload) : [];
}

/** A test server has another port on each run. */
export function withoutLoopbackPort(text: string): string {
  return text.replace(LOOPBACK_PORT, "$1");
}

function field(group: Field["group"], label: string, value: unknown): Field[] {
  return value === undefined ? [] : [{ group, label, text: typeof value === "string" ? value : valueText(value) }];
}

function promptFields(step: Step, request: ModelRequest, [from, to]: MessageRange): Field[] {
  const lastAnswer = request.messages.findLastIndex(({ role }) => role === "assistant");
  const tools = request.tools.flatMap(({ name, ...definition }) => field("context", `tool ${name}`, definition));
  const messages = request.messages.toSpliced(from, to - from).map((message, at): Field => {
    const index = at < from ? at : at + to - from;
    const { role } = message;
    const group = role === "system" || index <= lastAnswer ? "context" : "input";
    const keptAs = role === "system" ? "system" : "input";
    return { group, label: role === "tool" ? "tool result" : role, text: messageText(message), message: index, keptAs };
  });
  const settings = [
    ...field("context", "max tokens", request.maxTokens),
    ...field("context", "temperature", request.temperature),
    ...field("context", "tool choice", request.toolChoice),
    ...field("context", "JSON format", request.jsonFormat),
    ...field("context", "other settings", otherSettings(step)),
  ];
  return [
    ...field("context", "model", step.name),
    ...settings.map((setting): Field => ({ ...setting, keptAs: "settings" })),
    ...tools.sort((a, b) => a.label.localeCompare(b.label)).map((tool): Field => ({ ...tool, keptAs: "tools" })),
    ...messages,
  ];
}

/** The settings that affect an answer and have no field in `ModelRequest`. */
function otherSettings({ payload }: Step): object | undefined {
  const body = asObject(parseJson(payload?.requestBody().data ?? ""));
  const settings = Object.entries(body).filter(([key, value]) => SETTINGS.includes(key) && value !== null);
  return settings.length > 0 ? Object.fromEntries(settings) : undefined;
}

function answerFields(response: ModelResponse | undefined): Field[] {
  return (response?.messages ?? []).flatMap((answer) => {
    const reasoning = answer.parts.map((part) => (part.type === "reasoning" ? part.content : "")).join("");
    return [
      ...field("output", "reasoning", reasoning || undefined),
      ...field("output", "answer", messageText(answer)),
      ...field("output", "stop reason", answer.finish_reason),
    ];
  });
}

function commandFields({ line, folder, input, stdout, stderr, exit, error }: ProcessStep): Field[] {
  // Two binary outputs of one size must not pass for the same.
  const text = (body: Body) => (body.encoding === "utf8" ? body.data || undefined : bodyText(body));
  return [
    ...field("input", "command", line),
    ...field("input", "folder", folder === "." ? undefined : folder),
    ...field("input", "stdin", text(input)),
    ...field("output", "stdout", text(stdout)),
    ...field("output", "stderr", text(stderr)),
    ...field("output", "exit", error?.code || (exit?.signal ?? exit?.code ?? undefined)),
  ];
}

function valueFields({ kind, name }: Step, values: StepValues): Field[] {
  const sorted = { ...values, input: withSortedKeys(values.input), output: withSortedKeys(values.output) };
  return [
    ...field("context", kind, name),
    ...field("input", "arguments", describeArguments(kind, sorted).join(", ") || undefined),
    ...field("output", "result", describeResults(kind, sorted).join("\n") || undefined),
  ];
}

function httpFields(payload: Payload): Field[] {
  const contentType = headerValue(payload.requestHeaders(), "content-type") ?? "";
  const boundary = /boundary="?([^";]+)/.exec(contentType)?.[1];
  return [
    ...field("input", "request", withoutLoopbackPort(`${payload.http?.method} ${payload.http?.url}`)),
    ...field("input", "request body", bodyText(payload.requestBody(), boundary)),
    ...field("output", "status", payload.head()?.status),
    ...field("output", "response body", bodyText(decodedResponseBody(payload))),
  ];
}

function bodyText(body: Body, boundary?: string): string | undefined {
  const steady = (text: string) => (boundary ? text.replaceAll(boundary, "boundary") : text);
  if (body.encoding === "utf8") return valueText(steady(body.data)) || undefined;
  return `[binary data ${fingerprint(steady(bodyBytes(body).toString("latin1")))}]`;
}
