// biome-ignore-all lint/suspicious/noTsIgnore: there is an error only where an SDK is not installed
// The SDKs are optional. The comments survive into the declarations, where a missing SDK must not be an error.
/** @ts-ignore */
import type Anthropic from "@anthropic-ai/sdk";
/** @ts-ignore */
import type OpenAI from "openai";

export interface CallOptions {
  /** Names the call in timelines and drift reports, and selects its step. */
  site?: string;
  signal?: AbortSignal;
  /** These three are passed on to the SDK. */
  timeout?: number;
  maxRetries?: number;
  headers?: Record<string, string>;
}

type Streamed<Request> = Omit<Request, "stream"> & { stream?: true };
type ChatRequest = OpenAI.Chat.ChatCompletionCreateParamsNonStreaming;
type ResponsesRequest = OpenAI.Responses.ResponseCreateParamsNonStreaming;
type MessagesRequest = Anthropic.MessageCreateParamsNonStreaming;

/** A request with `messages` goes to Chat Completions, and any other to Responses. `Extra` adds a vendor's own fields. */
export interface OpenAIModel<Extra = unknown> {
  create(request: ChatRequest & Extra, options?: CallOptions): Promise<OpenAI.Chat.ChatCompletion>;
  create(request: ResponsesRequest & Extra, options?: CallOptions): Promise<OpenAI.Responses.Response>;
  stream(request: Streamed<ChatRequest> & Extra, options?: CallOptions): AsyncIterable<OpenAI.Chat.ChatCompletionChunk>;
  stream(
    request: Streamed<ResponsesRequest> & Extra,
    options?: CallOptions,
  ): AsyncIterable<OpenAI.Responses.ResponseStreamEvent>;
}

export interface AnthropicModel<Extra = unknown> {
  create(request: MessagesRequest & Extra, options?: CallOptions): Promise<Anthropic.Message>;
  stream(
    request: Streamed<MessagesRequest> & Extra,
    options?: CallOptions,
  ): AsyncIterable<Anthropic.RawMessageStreamEvent>;
}

/** The members' types have no names, so users' own declarations can spell them out without importing this file. */
export interface VendorFields {
  openrouter: {
    /** Fallbacks, in order. */
    models?: string[];
    provider?: Record<string, unknown>;
    route?: string;
    transforms?: string[];
    plugins?: Record<string, unknown>[];
  };
}

/** A missing SDK's types are `any`, which would swallow every request. Outside a tuple it swallows this test too. */
type IfInstalled<Request, Model> = [unknown] extends [Request] ? unknown : Model;

/**
 * The compiler prefers an overload whose optional fields are all given, whatever the order. OpenAI's messages have an
 * optional `name`, so without this a request that fits both APIs would be Anthropic's.
 */
type LastResort = { messages: { name?: never }[] };

/**
 * For a harness that is defined apart from its preset. A short request fits both APIs, so one for a `claude` model is
 * taken to be Anthropic's.
 */
export type AnyModel = IfInstalled<MessagesRequest, AnthropicModel<{ model: `claude${string}` }>> &
  IfInstalled<ChatRequest, OpenAIModel<VendorFields["openrouter"]>> &
  IfInstalled<MessagesRequest, AnthropicModel<LastResort>>;
