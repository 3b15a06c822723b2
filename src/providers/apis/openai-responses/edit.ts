import { RewindError } from "../../../base/errors.js";
import { asLabel, asObjects, asString, type JsonObject } from "../../../base/json.js";
import { contentWithText, resultWithText, textOfContent } from "../../content-text.js";
import { type Entry, type RequestLayout, requestEditor } from "../../editing.js";
import { itemMessage, itemType } from "./messages.js";

/** `instructions`, and an `input` that is a string, are held as items, and marked with the field they came from. */
interface ResponsesEntry extends Entry {
  items: JsonObject[];
  field?: "instructions" | "input";
}

const TEXT_RESULTS = new Set(["function_call_output", "custom_tool_call_output"]);

const layout: RequestLayout<ResponsesEntry> = {
  readEntries({ instructions, input }) {
    const prompt = asLabel(instructions);
    const entries = prompt ? [textEntry("system", prompt, "instructions")] : [];
    if (typeof input === "string") return [...entries, textEntry("user", input, "input")];
    for (const item of asObjects(input)) {
      const { role } = itemMessage(item);
      const last = entries.at(-1);
      if (role === "assistant" && last?.role === "assistant") last.items.push(item);
      else entries.push({ role, items: [item] });
    }
    return entries;
  },
  writeEntries(request, entries) {
    const prompt = entries.find(({ field }) => field === "instructions");
    if (prompt || request.instructions) request.instructions = prompt?.items[0]?.content;
    const input = entries.filter((entry) => entry !== prompt);
    const items = input.flatMap((entry) => entry.items);
    if (input.length === 1 && input[0]?.field === "input") request.input = items[0]?.content;
    else if (items.length > 0 || request.input !== undefined) request.input = items;
  },
  newEntry: (role, text) => textEntry(role, text, role === "system" ? "instructions" : undefined),
  withText(entry, text) {
    if (entry.role === "assistant") return { ...entry, items: answerWithText(entry.items, text) };
    return { ...entry, items: entry.items.map((item) => itemWithText(item, text)) };
  },
  maxTokensKey: () => "max_output_tokens",
};

export const editRequest = requestEditor(layout);

function textEntry(role: Entry["role"], content: string, field: ResponsesEntry["field"]): ResponsesEntry {
  return { role, items: [{ role, content }], field };
}

function itemWithText(item: JsonObject, text: string): JsonObject {
  const type = itemType(item);
  if (type === "message") return { ...item, content: contentWithText(item.content, text, "input_text") };
  if (TEXT_RESULTS.has(type)) return { ...item, output: resultWithText(item.output, text, "input_text") };
  throw new RewindError("BAD_INPUT", `That message is a ${type} item, which has no text to replace.`);
}

function answerWithText(items: JsonObject[], text: string): JsonObject[] {
  const spoken = items.filter((item) => itemType(item) === "message" || refersToMessage(item));
  const current = spoken.map((item) => textOfContent(item.content)).join("");
  if (current === text && !spoken.some(refersToMessage)) return items;

  const others = items.filter((item) => !spoken.includes(item));
  const [first] = spoken;
  // A reasoning item must be followed by the item that it led to, so new text goes before both.
  if (!first) return [{ role: "assistant", content: text }, ...others];
  const blocks = [{ type: "output_text", text, annotations: [] }];
  const message = refersToMessage(first)
    ? { type: "message", id: first.id, role: "assistant", status: "completed", content: blocks }
    : { ...first, content: Array.isArray(first.content) ? blocks : text };
  return others.toSpliced(items.indexOf(first), 0, message);
}

function refersToMessage(item: JsonObject): boolean {
  return itemType(item) === "item_reference" && (asString(item.id) ?? "").startsWith("msg_");
}
