/** Makes the parts of neutral messages. */
import { asLabel, asObject, asObjects, asString, definedFields, type JsonObject } from "../base/json.js";
import type { Message, Part, WireDetails } from "./messages.js";

const DATA_URL = /^data:([^;,]*)(?:;[^;,]*)*?;base64,/;

/** Empty text is no part: the APIs differ on whether "nothing said" is "", null or absent. */
export function textParts(value: unknown): Part[] {
  const content = asString(value);
  return content ? [{ type: "text", content }] : [];
}

export function refusalParts(value: unknown): Part[] {
  return textParts(value).map((part) => withWire(part, { refusal: true }));
}

export function reasoningPart(content: string, signature: unknown, id?: string): Part {
  return definedFields({ type: "reasoning", content, id, signature: asLabel(signature) });
}

export function otherPart(value: JsonObject): Part {
  return { type: "other", name: asString(value.type) ?? "unknown", value };
}

/** A data URL becomes a blob, as it would be in an API that has a field for the bytes. */
export function mediaPart(modality: string, url: string): Part {
  const match = DATA_URL.exec(url);
  if (!match) return { type: "uri", modality, uri: url };
  return blobPart(modality, match[1] || undefined, url.slice(match[0].length));
}

export function blobPart(modality: string, mimeType: string | undefined, content: string): Part {
  return definedFields({ type: "blob", modality, mime_type: mimeType, content });
}

/** The GenAI conventions' modality of a MIME type. */
export function modalityOf(mimeType = ""): string {
  return /^(image|audio|video)\//.exec(mimeType)?.[1] ?? "document";
}

export function withWire(part: Part, details: WireDetails): Part {
  const wire = definedFields({ ...part.wire, ...details });
  return Object.keys(wire).length === 0 ? part : { ...part, wire };
}

/** One message for each result, as in Chat Completions, whose tool messages cannot hold more. */
export function toolResultMessage(id: string | undefined, content: Part[], wire: WireDetails = {}): Message {
  const texts = content.filter((part) => part.type === "text");
  const isText = texts.length === content.length;
  const response = isText ? texts.map((part) => part.content).join("") : content;
  const details = { ...wire, texts: isText && texts.length > 1 ? texts : undefined };
  return { role: "tool", parts: [withWire(definedFields({ type: "tool_call_response", id, response }), details)] };
}

export function neutralRole(role: unknown): Message["role"] {
  if (role === "system" || role === "developer") return "system";
  if (role === "tool" || role === "function") return "tool";
  return role === "assistant" ? "assistant" : "user";
}

/** For `BodyLayout.inMessages` in OpenAI's APIs. The name on a tool's result only repeats its call's. */
export function unheldFields(list: unknown): string[] {
  const messages = asObjects(list);
  const hasName = messages.some(({ role, name }) => name && role !== undefined && neutralRole(role) !== "tool");
  const parts = messages.flatMap(({ content, output }) => asObjects(content ?? output));
  const hasDetail = parts.some((part) => (part.detail ?? asObject(part.image_url).detail ?? "auto") !== "auto");
  return [...(hasName ? ["name of a message"] : []), ...(hasDetail ? ["detail of an image"] : [])];
}
