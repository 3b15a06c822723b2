/** Requests and responses in neutral form, and the public `Provider` type with which a user describes an API. */
import type { Message, ToolDefinition } from "./messages.js";

/** A model request in neutral form. */
export interface ModelRequest {
  model?: string;
  stream: boolean;
  /** The whole history that the request carries, with the system prompt first, as `system` messages. */
  messages: Message[];
  tools: ToolDefinition[];
  maxTokens?: number;
  temperature?: number;
  /** Set when earlier turns are kept by the server and are not in `messages`. */
  previousResponseId?: string;
  /** Likewise, for turns kept in a conversation on the server. */
  conversationId?: string;
  /** False when the stream is to carry no usage: Chat Completions sends it only on request. */
  streamUsage?: boolean;
  /** Set when the stream is to be one JSON list, as Gemini's is unless it is asked for server-sent events. */
  streamAsList?: true;
  toolChoice?: ToolChoice;
  /** Set when the model may call only these of the tools. */
  allowedTools?: string[];
  /** Set when the answer must be JSON. */
  jsonFormat?: JsonFormat;
}

export type ToolChoice = "auto" | "none" | "required" | { name: string };

/** With no schema, any JSON object will do. */
export interface JsonFormat {
  name?: string;
  schema?: unknown;
  strict?: boolean;
}

/** Indexes count `parseRequest(body).messages` before any edit, the system prompt included. */
export type MessageEdit =
  /** Replaces a message's text or a tool's result. Tool calls, their ids and a message's media stay. */
  | { op: "set"; index: number; text: string }
  /** Goes to the first place from there that parts neither the system prompt nor a call from its results. -1 is the start. */
  | { op: "insert-user"; after: number; text: string };

export interface RequestEdit {
  /** Replaces all the system messages that the request opens with, or adds one. Empty text removes them. */
  system?: string;
  model?: string;
  maxTokens?: number;
  messages?: MessageEdit[];
}

export interface RenderedRequest {
  /** As in `/chat/completions`: to be appended to a base URL that ends in the API's version. */
  path: string;
  body: string;
}

/** Counts that the response did not give are absent, never 0. */
export interface Usage {
  /** All input tokens, cached ones included. */
  inputTokens?: number;
  /** All output tokens, those of reasoning included. */
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
  /** Parts of the counts above that have prices of their own. They are absent when there are none. */
  cacheWriteHourTokens?: number;
  audioInputTokens?: number;
  audioCacheReadTokens?: number;
  audioOutputTokens?: number;
  imageOutputTokens?: number;
  /** Searches that the provider made, and bills apart. */
  webSearches?: number;
  /** Such as `flex` or `priority`. Absent for the standard one. */
  serviceTier?: string;
}

/** A model response in neutral form. A stream that was cut gives what had arrived. */
export interface ModelResponse {
  id?: string;
  model?: string;
  /** One assistant message for each choice. None for an embedding or an error. */
  messages: Message[];
  usage: Usage;
  /** The provider's error, from an error body or from inside a stream that began with 200. */
  error?: { type?: string; message: string };
}

/** A call whose URL fits an API, before it is known to belong to it. */
export interface CandidateCall {
  /** Upper case. */
  method: string;
  body: string;
  model: string | undefined;
}

/** A response body as it goes on the wire: one chunk of JSON, or one chunk for each event of a stream. */
export interface RenderedResponse {
  contentType: string;
  chunks: string[];
}

/** A user's own wire API. Every function is pure, and none throws on a body it does not understand. */
export interface Provider {
  /** Stored in sessions, so it never changes: `openai-chat`, `anthropic-messages`. */
  api: string;
  kind: "model" | "embedding";
  /** The GenAI conventions' `gen_ai.operation.name`. */
  operation: string;
  /** The GenAI conventions' `gen_ai.provider.name` when the host does not tell. Default: `api`. */
  vendor?: string;
  /**
   * The API's own part of `url`, query included, when the call belongs to this API. What a base URL may add in front
   * (`/v1`, a gateway's prefix) is left out, since it differs between a laptop and CI.
   */
  apiPath(method: string, url: URL): string | undefined;
  /** Tells this API from another service that has the same path. It must be cheap on a large body. Default: true. */
  claims?(call: CandidateCall): boolean;
  parseRequest(body: string): ModelRequest;
  /** Takes a JSON body or a whole event stream. */
  parseResponse(body: string): ModelResponse;
  /**
   * The answer in this API's own shape, streamed if the request asks for that. Equal input gives equal bytes. An error
   * with no messages is a JSON body, for the caller to send with an error status. Parts that the API has no place for
   * are left out.
   */
  renderResponse?(response: ModelResponse, request: ModelRequest): RenderedResponse;
  /**
   * The body with the edit made and all else kept; the same string when that changes nothing. An edit that cannot be
   * made, such as one of a message that is not there, is a `RewindError`.
   */
  editRequest?(body: string, edit: RequestEdit): string;
  /**
   * A neutral request in this API, without reasoning and parts that are particular to one API. It is a `RewindError`
   * when some of the history is kept on a server that this API cannot ask.
   */
  renderRequest?(request: ModelRequest): RenderedRequest;
}
