import type { StoredSpan } from "../../exporters/span.js";
import type { JsonObject } from "../base/json.js";
import type { Message } from "../providers/messages.js";
import type { ModelRequest, Usage } from "../providers/provider.js";

/** One vocabulary of span attributes. */
export interface Convention {
  name: string;
  /** Whether the span is in this vocabulary. The first convention to claim a span is its only reader. */
  claims(span: StoredSpan): boolean;
  /** Nothing for a span that is no call of its own, such as an agent's or a chain's. Never throws on odd values. */
  read(span: StoredSpan, relatives?: Relatives): CallReport | undefined;
  /** How to make the instrumentation keep content, as in `set X=true`. */
  contentSetting(span: StoredSpan): string;
}

/** For the vocabularies that spread one call over several spans. */
export interface Relatives {
  parent(span: StoredSpan): StoredSpan | undefined;
  children(span: StoredSpan): StoredSpan[];
}

/** What one span says about one call. */
export type CallReport = ModelReport | ToolReport;

/** What a span holds of a request beyond its neutral form. */
export interface KeptFields {
  /** The body, or a part of it that has the messages. */
  body?: JsonObject;
  /** Settings, under their API's names or those of `Setting`. */
  parameters?: JsonObject;
  /** Set for a text completion, whose one message is the prompt that the model goes on with. */
  isCompletion?: boolean;
  /** Set when the answer had to be JSON, whether or not the format was kept. */
  asksJson?: boolean;
  /** Set when the instrumentation keeps a request's tools whenever it has any. */
  keepsTools?: boolean;
}

/** A request as far as it was kept: without `messages` or `tools`, those are unknown. */
export interface KeptRequest extends Partial<ModelRequest>, KeptFields {
  /** Set when `messages` is fit to be shown, but is not the history as it was sent. */
  approximate?: boolean;
  /** Set when the instrumentation is known to leave the system prompt out. */
  systemUnknown?: boolean;
}

export interface ModelReport {
  kind: "model" | "embedding";
  vendor?: string;
  request: KeptRequest;
  responseId?: string;
  responseModel?: string;
  /** One message for each choice. */
  answers: Message[];
  /** In the instrumentation's own spelling. */
  finishReason?: string;
  /** Set when the answer is the provider's own response body, so that even an empty one can be believed. */
  verbatim?: boolean;
  /** Whether the instrumentation is known to have lost this answer's tool calls, or would have if there were any. */
  callsLost?: "surely" | "possibly";
  /** Set when the span holds an answer, or a piece of one, that was not understood: what it is, as a phrase. */
  unread?: string;
  usage: Usage;
  error?: string;
}

/** What a span's output says about the answer. */
export type KeptAnswer = Pick<ModelReport, "answers"> & Partial<Omit<ModelReport, "kind" | "request">>;

export interface ToolReport {
  kind: "tool";
  name: string;
  callId?: string;
  /** Undefined when not kept, like `result`. */
  arguments: unknown;
  result: unknown;
  error?: string;
}
