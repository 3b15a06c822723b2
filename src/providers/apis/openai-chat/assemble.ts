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
import { thinkingText } from "../../content-blocks.js";
import { errorOf } from "../../parsing.js";

/** `target` is the same object as the call's `function` or `custom` field. */
type CallDraft = { index?: number; id?: string; target: JsonObject };
type MessageDraft = JsonObject & { content: JsonObject[]; reasoning_details: JsonObject[]; tool_calls: CallDraft[] };

/** The completion that the same call would have returned without streaming. */
export function assembleCompletion(chunks: JsonObject[]): JsonObject {
  const completion: JsonObject = {};
  const choices = new Map<number, { message: MessageDraft; finish_reason?: string }>();
  for (const chunk of chunks) {
    // Azure opens with a chunk whose id and model are empty.
    completion.id ??= asLabel(chunk.id);
    completion.model ??= asLabel(chunk.model);
    completion.service_tier = chunk.service_tier ?? completion.service_tier;
    completion.usage = chunk.usage ?? asObject(chunk.x_groq).usage ?? completion.usage;
    completion.error ??= errorOf(chunk);
    for (const piece of asObjects(chunk.choices)) {
      const index = asNumber(piece.index) ?? 0;
      const choice = choices.get(index) ?? { message: { content: [], reasoning_details: [], tool_calls: [] } };
      choices.set(index, choice);
      addDelta(choice.message, asObject(piece.delta));
      choice.finish_reason = asLabel(piece.finish_reason) ?? choice.finish_reason;
      completion.error ??= piece.error;
    }
  }
  return { ...completion, choices: inIndexOrder(choices) };
}

function addDelta(message: MessageDraft, delta: JsonObject): void {
  for (const field of ["reasoning", "reasoning_content", "refusal"]) appendText(message, field, delta[field]);
  message.reasoning_details.push(...asObjects(delta.reasoning_details));
  const blocks = asLabel(delta.content) ? [{ type: "text", text: delta.content }] : asObjects(delta.content);
  for (const block of blocks) addBlock(message.content, block);
  for (const fragment of asObjects(delta.tool_calls)) addCallFragment(message.tool_calls, fragment);
  for (const field of ["function_call", "audio"]) {
    if (isObject(delta[field])) message[field] = addPiece(asObject(message[field]), delta[field]);
  }
}

function addBlock(content: JsonObject[], block: JsonObject): void {
  const last = content.at(-1);
  const continuedType = last?.type === block.type && block.type;
  if (last && continuedType === "text") appendText(last, "text", block.text);
  else if (last && continuedType === "thinking") last.thinking = thinkingText(last) + thinkingText(block);
  else content.push(block);
}

function addCallFragment(calls: CallDraft[], fragment: JsonObject): void {
  const index = asNumber(fragment.index);
  const id = asLabel(fragment.id);
  const field = isObject(fragment.custom) ? "custom" : "function";
  const piece = asObject(fragment[field]);
  let call = calls.findLast((candidate) => candidate.index === index);
  if (!call || beginsAnotherCall(call, id, piece)) {
    const target = {};
    call = { index, id, target, [field]: target };
    calls.push(call);
    calls.sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
  }
  call.id ??= id;
  addPiece(call.target, piece);
}

/** Gemini and older Ollama give parallel calls one index or none, and Gemini may give them no id either. */
function beginsAnotherCall(current: CallDraft, id: string | undefined, piece: JsonObject): boolean {
  if (!asLabel(piece.name) || !current.target.name) return false;
  if (id !== undefined && current.id !== undefined) return id !== current.id;
  return Boolean(piece.arguments) && parseJson(asString(current.target.arguments) ?? "") !== undefined;
}

const STREAMED_FIELDS = ["arguments", "input", "data", "transcript"];

/** Adds a piece to a call or to an audio answer. Streamed text is appended, and any other value replaces the last one. */
function addPiece(target: JsonObject, piece: JsonObject): JsonObject {
  for (const [field, value] of Object.entries(piece)) {
    if (STREAMED_FIELDS.includes(field) && typeof value === "string") appendText(target, field, value);
    else if (value) target[field] = value;
  }
  return target;
}
