/** The neutral message form. It is that of the OpenTelemetry GenAI conventions, hence the snake case. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  parts: Part[];
  /** On a model's answer only. */
  finish_reason?: FinishReason;
}

export type FinishReason = "stop" | "length" | "tool_call" | "content_filter" | "error" | (string & {});

export type Part =
  | { type: "text"; content: string }
  | { type: "reasoning"; content: string; id?: string; signature?: string }
  /** `arguments` is parsed JSON, or the text as it came when that is not JSON. */
  | { type: "tool_call"; id?: string; name: string; arguments: unknown }
  | { type: "tool_call_response"; id?: string; response: unknown }
  | { type: "blob"; modality: string; mime_type?: string; content: string }
  | { type: "uri"; modality: string; mime_type?: string; uri: string }
  /** Anything particular to one API, such as a server-side tool, kept as it came. `name` is its type there. */
  | { type: "other"; name: string; value: unknown };

export interface ToolDefinition {
  name: string;
  description?: string;
  parameters?: unknown;
}

export type ToolCall = Extract<Part, { type: "tool_call" }>;

export function textOf(message: Message): string {
  return message.parts.map((part) => (part.type === "text" ? part.content : "")).join("");
}

export function toolCallsOf(message: Message): ToolCall[] {
  return message.parts.filter((part) => part.type === "tool_call");
}
