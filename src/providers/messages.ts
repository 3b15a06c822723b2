/** The neutral message form. It is that of the OpenTelemetry GenAI conventions, hence the snake case. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  parts: Part[];
  /** On a model's answer only, and absent when the answer never finished. */
  finish_reason?: FinishReason;
}

export type FinishReason = "stop" | "length" | "tool_call" | "content_filter" | "error" | (string & {});

/** How an API spelled a part. It is no part of the meaning: `withoutWire` removes it for comparisons and exports. */
export interface WireDetails {
  /** The id of the Responses item that held the part, which a later `item_reference` may name. */
  itemId?: string;
  /** A tool call's arguments as they came, kept only when writing `arguments` out would give other text. */
  argumentsText?: string;
  /** A tool call whose input is free text (`custom`), or that came as Chat Completions' old `function_call`. */
  callStyle?: "custom" | "legacy";
  /** The group of the tool that is called: a Responses `namespace`, or Anthropic's `toolset_name`. */
  namespace?: string;
  /** On Responses, whether text is `commentary` or the `final_answer`. */
  phase?: string;
  /** The blocks of a tool's result that came as several texts, which `response` joins. */
  texts?: Part[];
  /** Text that came as a refusal. */
  refusal?: true;
  /** Reasoning that came encrypted, and is all in `signature`. */
  redacted?: true;
  /** A tool result that was marked as a failure. */
  isError?: true;
  /** The tool that gave a result, where results are paired with calls by name. */
  toolName?: string;
  /** The signature of the reasoning that led to a text or a call, which Gemini puts on that part. */
  signature?: string;
}

export type Part = PartContent & { wire?: WireDetails };

type PartContent =
  | { type: "text"; content: string }
  | { type: "reasoning"; content: string; id?: string; signature?: string }
  /** `arguments` is parsed JSON, or the text as it came when that is not JSON. */
  | { type: "tool_call"; id?: string; name: string; arguments: unknown }
  /** `response` is a string when the result is only text, and a list of parts when it has media. */
  | { type: "tool_call_response"; id?: string; response: unknown }
  | { type: "blob"; modality: string; mime_type?: string; content: string }
  | { type: "uri"; modality: string; mime_type?: string; uri: string }
  /** Anything particular to one API, such as a server-side tool, kept as it came. `name` is its type there. */
  | { type: "other"; name: string; value: unknown };

export interface ToolDefinition {
  name: string;
  description?: string;
  parameters?: unknown;
  /** Set when the model's arguments are held to the schema. */
  strict?: true;
  /** A tool that is no plain function, such as the provider's own web search, as it came. */
  builtIn?: Record<string, unknown>;
}

export type ToolCall = Extract<Part, { type: "tool_call" }>;

export function textOf(message: Message): string {
  return message.parts.map((part) => (part.type === "text" ? part.content : "")).join("");
}

export function toolCallsOf(message: Message): ToolCall[] {
  return message.parts.filter((part) => part.type === "tool_call");
}

export function callIdsOf(answer: Message | undefined): string[] {
  return answer ? toolCallsOf(answer).flatMap(({ id }) => id ?? []) : [];
}

export function resultsOf(message: Message) {
  return message.parts.filter((part) => part.type === "tool_call_response");
}

export function withoutWire(messages: readonly Message[]): Message[] {
  return messages.map((message) => ({ ...message, parts: message.parts.map(({ wire: _wire, ...part }) => part) }));
}

/** Whether there is an answer, and each says why it ended. */
export function areFinished(answers: readonly Message[]): boolean {
  return answers.length > 0 && answers.every(({ finish_reason }) => finish_reason);
}

export function systemTextOf(messages: readonly Message[]): string {
  return messages
    .filter(({ role }) => role === "system")
    .map(textOf)
    .join("\n");
}

/** A tool's own JSON may be a list too, so only what has the very shape of parts is taken for them. */
function holdsMedia(response: unknown): response is Part[] {
  const isPart = (value: unknown) => {
    const { type, content, uri } = Object(value);
    return typeof (type === "uri" ? uri : type === "text" || type === "blob" ? content : undefined) === "string";
  };
  return Array.isArray(response) && response.every(isPart) && response.some(({ type }) => type !== "text");
}

/** The blocks of a tool's result that holds media or several texts. */
export function blocksOfResult(part: Part): Part[] | undefined {
  return part.type === "tool_call_response" && holdsMedia(part.response) ? part.response : part.wire?.texts;
}

/** A message's parts, with such blocks in place of their result. */
export function flatParts({ parts }: Message): Part[] {
  return parts.flatMap((part) => blocksOfResult(part) ?? part);
}

export function textBlocksOf(message: Message | undefined): string[] {
  return (message ? flatParts(message) : []).flatMap((part) => (part.type === "text" ? part.content : []));
}
