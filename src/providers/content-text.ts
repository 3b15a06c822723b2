/** Reads and replaces the text of a message whose content is a string or a list of blocks. */
import { asObjects, asString, type JsonObject } from "../base/json.js";

const TEXT_BLOCKS = new Set<unknown>(["text", "input_text", "output_text", "refusal"]);
const REASONING_BLOCKS = new Set<unknown>(["thinking", "redacted_thinking"]);

function isTextBlock(block: JsonObject): boolean {
  return TEXT_BLOCKS.has(block.type);
}

export function textOfContent(content: unknown): string {
  const blocks = asObjects(content).filter(isTextBlock);
  return asString(content) ?? blocks.map((block) => asString(block.text ?? block.refusal) ?? "").join("");
}

/** Content (a string or blocks) whose text is one block of type `textType`, where its first text was. */
export function contentWithText(content: unknown, text: string, textType: string): unknown {
  if (textOfContent(content) === text) return content;
  if (!Array.isArray(content)) return text;
  const blocks = asObjects(content);
  const others = blocks.filter((block) => !isTextBlock(block));
  // Anthropic refuses an empty text block.
  if (text === "") return others.length > 0 ? others : "";

  const texts = blocks.filter(isTextBlock);
  const cache_control = texts.findLast((block) => block.cache_control)?.cache_control;
  // Citations point into the text that was there.
  const annotations = texts[0]?.annotations && [];
  // Thinking must stay first in its message.
  const afterReasoning = blocks.findLastIndex((block) => REASONING_BLOCKS.has(block.type)) + 1;
  const place = texts[0] ? blocks.indexOf(texts[0]) : afterReasoning;
  return others.toSpliced(place, 0, { type: textType, text, annotations, cache_control });
}

/** A tool's result is replaced whole, media and all. */
export function resultWithText(content: unknown, text: string, textType: string): unknown {
  const hasMedia = asObjects(content).some((block) => !isTextBlock(block));
  return contentWithText(hasMedia ? asObjects(content).filter(isTextBlock) : content, text, textType);
}
