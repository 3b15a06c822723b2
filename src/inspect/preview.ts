import type { Message, Part } from "../providers/messages.js";

const PREVIEW_LENGTH = 300;

/** The start of some text, on one line. */
export function previewText(text: string): string {
  const start = text.trimStart().slice(0, PREVIEW_LENGTH * 8);
  const line = start.replace(/\s+/g, " ").trimEnd();
  return line.length > PREVIEW_LENGTH ? `${line.slice(0, PREVIEW_LENGTH).replace(/\p{Surrogate}$/u, "")}…` : line;
}

/** Tool calls come first, since they decide what happens next. Reasoning shows only when there is nothing else. */
export function previewMessage({ parts }: Message): string {
  const calls = parts.filter((part) => part.type === "tool_call");
  const texts = parts.filter((part) => part.type === "text" && part.content.trim() !== "");
  const shown = calls.length + texts.length > 0 ? [...calls, ...texts] : parts;
  return previewText(shown.map(previewPart).join(" "));
}

function previewPart(part: Part): string {
  if (part.type === "text") return part.content;
  if (part.type === "reasoning") return `[reasoning] ${part.content}`;
  if (part.type === "tool_call") return `${part.name}(${asText(part.arguments)})`;
  if (part.type === "tool_call_response") return asText(part.response);
  return `[${part.type === "other" ? part.name : part.modality}]`;
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
