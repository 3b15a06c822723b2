import { parseJson } from "../../base/json.js";
import { counted, fileSize, SEPARATOR } from "../../base/quantities.js";
import { safeJson, safeLine, safeText } from "../../base/safe-text.js";
import type { PromptContext } from "../../inspect/step-detail.js";
import type { Message, Part } from "../../providers/messages.js";
import { clip, indent, type Screen, type Style } from "../terminal.js";

const ROLE_STYLES: Record<Message["role"], Style> = {
  system: "yellow",
  user: "green",
  assistant: "cyan",
  tool: "magenta",
};

export function renderContext(context: PromptContext, screen: Screen): string {
  const { step, model, site, messages, inputTokens } = context;
  const heading = [`step ${step}`, site ? `${model} @${site}` : model, counted(messages.length, "message")];
  if (inputTokens !== null) heading.push(`${counted(inputTokens, "token")} in`);
  return [screen.paint("bold", safeLine(heading.join(SEPARATOR))), ...promptBlocks(context, screen)].join("\n\n");
}

type Prompt = Partial<Pick<PromptContext, "messages" | "tools" | "previousResponseId" | "kept">>;

/** Content is indented, so that none of it can pass for one of our headings. */
export function promptBlocks(prompt: Prompt, screen: Screen): string[] {
  const { messages = [], tools = [], previousResponseId, kept } = prompt;
  const blocks = messages.map((message, index) => renderMessage(message, `[${index}] `, screen));
  if (previousResponseId) {
    blocks.unshift(screen.paint("dim", `The provider keeps the earlier turns, under ${safeLine(previousResponseId)}.`));
  }
  if (kept && !kept.system) {
    blocks.unshift(screen.paint("dim", `The spans did not keep the ${kept.input ? "system prompt" : "messages"}.`));
  }
  if (tools.length > 0) {
    const lines = tools.map(({ name, description }) => safeLine(description ? `${name}: ${description}` : name));
    blocks.push([screen.paint("blue", "tools"), ...lines.map((line) => clip(`  ${line}`, screen.columns))].join("\n"));
  }
  return blocks;
}

export function renderMessage({ role, parts }: Message, label: string, screen: Screen): string {
  const content = parts.map((part) => indent(renderPart(part, screen)));
  return [screen.paint(ROLE_STYLES[role], label + safeLine(role)), ...content].join("\n");
}

function renderPart(part: Part, screen: Screen): string {
  const note = (...words: (string | undefined)[]) =>
    screen.paint("dim", safeLine(`[${words.filter(Boolean).join(" ")}]`));
  switch (part.type) {
    case "text":
      return safeText(part.content);
    case "reasoning":
      return `${note("reasoning")} ${safeText(part.content)}`.trimEnd();
    case "tool_call":
      return `${note("call", part.id)} ${screen.paint("bold", safeLine(part.name))} ${renderValue(part.arguments)}`;
    case "tool_call_response":
      return `${note("result", part.id)} ${renderValue(part.response)}`;
    case "blob":
      return note(part.modality, part.mime_type, fileSize(Buffer.byteLength(part.content, "base64")));
    case "uri":
      return `${note(part.modality, part.mime_type)} ${safeLine(part.uri)}`;
    case "other":
      return `${note(part.name)} ${renderValue(part.value)}`;
  }
}

/** Short values stay on one line. */
function renderValue(value: unknown): string {
  if (typeof value === "string") return safeText(value);
  const compact = JSON.stringify(value) ?? "";
  return compact.length <= 60 ? safeText(compact) : safeJson(value);
}

/** Indents JSON, unless that would change what it says, as it does for a number too long for a double. */
export function renderBodyText(text: string): string {
  const value = parseJson(text);
  return value !== undefined && JSON.stringify(value) === text.trim() ? safeJson(value) : safeText(text).trimEnd();
}
