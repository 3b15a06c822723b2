/** Reads the input and output of a model call where a span holds whatever the traced function took and returned. */
import { asLabel, asObject, definedFields, isObject } from "../../base/json.js";
import { isBlank } from "../../providers/settings.js";
import { isListWith, unwrapped } from "../attribute-values.js";
import type { KeptAnswer, KeptRequest, ModelReport } from "../convention.js";
import { usageIn } from "../usage.js";
import { langChainInput, langChainOutput } from "./langchain.js";
import { readAnswers, readMessages } from "./messages.js";
import { cannotRebuild, unreadParts } from "./unread.js";
import { readKeptRequest, readKeptResponse } from "./wire-bodies.js";

/** `report` with the content added. Text is taken for the prompt or the answer, and data of an unknown form for neither. */
export function withFreeForm(report: ModelReport, input: unknown, output: unknown): ModelReport {
  const request = input === undefined || typeof input === "object" ? keptRequest(input) : textRequest(String(input));
  const answer = typeof output === "string" ? textAnswer(output) : keptAnswer(output);
  const unknown = (!answer && !isBlank(output) && "output") || (!request && !isBlank(input) && "input");
  const tools = request?.tools?.length ? request.tools : (report.request.tools ?? request?.tools);
  const losesCalls = typeof output === "string" && Boolean(tools?.length);
  return {
    ...report,
    ...answer,
    request: { ...report.request, ...request, tools },
    usage: { ...report.usage, ...answer?.usage },
    callsLost: losesCalls ? "possibly" : undefined,
    unread: unknown ? `its span's ${unknown} has a form that is not known` : (answer ?? report).unread,
  };
}

/** A text may be the question alone, or all the messages run together. */
export function textRequest(content: unknown): KeptRequest {
  return { messages: readMessages([{ content }]), approximate: true };
}

function textAnswer(content: string): KeptAnswer {
  return { answers: readAnswers([{ content }]) };
}

function keptRequest(input: unknown): KeptRequest | undefined {
  const messages = isListWith(input, "role") ? readMessages(input) : langChainInput(asObject(input));
  if (messages) return { messages };
  const request = readKeptRequest(asObject(input));
  // With no model, it is only some of the request.
  return request && !request.model && request.tools?.length === 0 ? { ...request, tools: undefined } : request;
}

/** A provider's response, LangChain's result, or the model's message. Nothing for any other value. */
export function keptAnswer(given: unknown): KeptAnswer | undefined {
  const output = unwrapped(given, "message", "messages");
  if (isListWith(output, "role") && output.every(({ role }) => role === "assistant")) {
    return { answers: readAnswers(output) };
  }
  const value = Array.isArray(output) && output.length === 1 ? output[0] : output;
  if (!isObject(value)) return undefined;
  const response = readKeptResponse(value);
  if (!response && value.role !== "assistant") return langChainOutput(value);

  const { choices, candidates, content, output: items, citations } = value;
  const [unread] = response ? unreadParts({ choices, candidates, content, output: items, citations }) : [];
  return definedFields({
    answers: response?.messages ?? readAnswers([value]),
    responseId: response ? response.id : asLabel(value.id),
    responseModel: response?.model ?? asLabel(value.model),
    finishReason: asLabel(value.stop_reason),
    // Frameworks write their own messages in the form of a response too, without these.
    verbatim: (response?.id ?? response?.model) !== undefined || undefined,
    usage: { ...usageIn(value.usage_metadata), ...response?.usage },
    error: response?.error?.message,
    unread: unread && cannotRebuild(unread),
  });
}
