import { createHash } from "node:crypto";
import { isObject } from "../../base/json.js";
import { parseExactJson } from "../../base/json-difference.js";
import type { Message, Part } from "../../providers/messages.js";

const ID_KEY = /^(?:id|call_id|tool_use_id|approval_request_id|encrypted_\w+)$/;

/** What a message says, without ids, reasoning or an API's own spelling. */
export function messageText({ parts }: Message): string {
  return parts.flatMap(partText).join("\n");
}

/** JSON in which the order of keys and the layout do not show. Other text stays as it is. */
export function valueText(value: unknown): string {
  const parsed = typeof value === "string" && /^\s*[[{]/.test(value) ? (parseExactJson(value) ?? value) : value;
  return typeof parsed === "string" ? parsed : sortedJson(parsed);
}

export function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}

export function fingerprint(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function partText(part: Part): string[] {
  if (part.type === "reasoning") return [];
  if (part.type === "text") return [part.content];
  if (part.type === "tool_call") return [`${part.name}(${valueText(part.wire?.argumentsText || part.arguments)})`];
  if (part.type === "tool_call_response") return [(part.wire?.isError ? "[error] " : "") + valueText(part.response)];
  if (part.type === "other") return [`[${part.name}] ${sortedJson(part.value, ID_KEY)}`];
  return [`[${part.modality} ${part.type === "blob" ? fingerprint(part.content) : part.uri}]`];
}

function sortedJson(value: unknown, leftOut?: RegExp): string {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => sortedJson(item, leftOut)).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "";
  const keys = Object.keys(value).filter((key) => !leftOut?.test(key));
  const members = keys.sort().map((key) => `${JSON.stringify(key)}: ${sortedJson(value[key], leftOut)}`);
  return `{${members.join(", ")}}`;
}
