import {
  appendText,
  asLabel,
  asNumber,
  asObject,
  asObjects,
  asString,
  inIndexOrder,
  isObject,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import { errorOf } from "../../response-error.js";
import { thinkingText } from "./messages.js";

interface CallDraft {
  index: number | undefined;
  id: string | undefined;
  field: "function" | "custom";
  target: JsonObject;
}

interface ChoiceDraft {
  message: JsonObject;
  content: JsonObject[];
  reasoningDetails: JsonObject[];
  calls: CallDraft[];
  finishReason?: string;
}

/** The completion that the same call would have returned without streaming. */
export function assembleCompletion(chunks: JsonObject[]): JsonObject {
  const completion: JsonObject = {};
  const drafts = new Map<number, ChoiceDraft>();
  for (const chunk of chunks) {
    // Azure opens with a chunk whose id and model are empty.
    completion.id ??= asLabel(chunk.id);
    completion.model ??= asLabel(chunk.model);
    completion.usage = chunk.usage ?? asObject(chunk.x_groq).usage ?? completion.usage;
    completion.error ??= errorOf(chunk);
    for (const choice of asObjects(chunk.choices)) {
      const index = asNumber(choice.index) ?? 0;
      const draft = drafts.get(index) ?? { message: {}, content: [], reasoningDetails: [], calls: [] };
      drafts.set(index, draft);
      addDelta(draft, asObject(choice.delta));
      draft.finishReason = asLabel(choice.finish_reason) ?? draft.finishReason;
      completion.error ??= choice.error;
    }
  }
  return { ...completion, choices: inIndexOrder(drafts).map(finishedChoice) };
}

function addDelta(draft: ChoiceDraft, delta: JsonObject): void {
  const { message } = draft;
  for (const field of ["reasoning", "reasoning_content", "refusal"]) appendText(message, field, delta[field]);
  for (const detail of asObjects(delta.reasoning_details)) draft.reasoningDetails.push(detail);
  const blocks = asLabel(delta.content) ? [{ type: "text", text: delta.content }] : asObjects(delta.content);
  for (const block of blocks) addBlock(draft.content, block);
  for (const fragment of asObjects(delta.tool_calls)) addCallFragment(draft.calls, fragment);
  if (isObject(delta.function_call)) {
    message.function_call = addToCall(asObject(message.function_call), delta.function_call);
  }
  if (isObject(delta.audio)) {
    const { data, transcript, ...rest } = delta.audio;
    const audio = { ...asObject(message.audio), ...rest };
    appendText(audio, "data", data);
    appendText(audio, "transcript", transcript);
    message.audio = audio;
  }
}

function addBlock(content: JsonObject[], block: JsonObject): void {
  const { type } = block;
  if (type !== "text" && type !== "thinking") {
    content.push(block);
    return;
  }
  const piece = type === "text" ? block.text : thinkingText(block);
  const last = content.at(-1);
  if (last?.type === type) appendText(last, type, piece);
  else content.push({ type, [type]: piece });
}

function addCallFragment(calls: CallDraft[], fragment: JsonObject): void {
  const index = asNumber(fragment.index);
  const id = asLabel(fragment.id);
  const field = isObject(fragment.custom) ? "custom" : "function";
  const piece = asObject(fragment[field]);
  let call = calls.findLast((candidate) => candidate.index === index);
  if (!call || beginsAnotherCall(call, id, piece)) {
    call = { index, id, field, target: {} };
    calls.push(call);
  }
  call.id ??= id;
  addToCall(call.target, piece);
}

/** Gemini and older Ollama give parallel calls one index or none, and Gemini may give them no id either. */
function beginsAnotherCall(current: CallDraft, id: string | undefined, piece: JsonObject): boolean {
  if (!asLabel(piece.name) || !current.target.name) return false;
  if (id !== undefined && current.id !== undefined) return id !== current.id;
  return Boolean(piece.arguments) && parseJson(asString(current.target.arguments) ?? "") !== undefined;
}

function addToCall(target: JsonObject, piece: JsonObject): JsonObject {
  target.name = asLabel(piece.name) ?? target.name;
  if (isObject(piece.arguments)) target.arguments = piece.arguments;
  appendText(target, "arguments", piece.arguments);
  appendText(target, "input", piece.input);
  return target;
}

function finishedChoice(draft: ChoiceDraft): JsonObject {
  const calls = draft.calls.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
  const message = {
    ...draft.message,
    content: draft.content,
    reasoning_details: draft.reasoningDetails,
    tool_calls: calls.map(({ id, field, target }) => ({ id, [field]: target })),
  };
  return { message, finish_reason: draft.finishReason };
}
