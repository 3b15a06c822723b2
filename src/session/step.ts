import type { Body } from "../../exporters/body.js";
import type { StoredSpan } from "../../exporters/span.js";
import type { KeptFields } from "../conventions/convention.js";
import type { ModelRequest, ModelResponse, Usage } from "../providers/provider.js";
import type { Adjustment } from "../providers/settings.js";
import type { WireApi } from "../providers/wire-api.js";
import type { StepKind } from "./step-kinds.js";
import type { Trait } from "./traits.js";

export type Provenance = "live" | "recorded" | "edited" | "stub";

/**
 * How a call ended. `error` is a failure of the call itself, not an HTTP error status. The last three are partial: the
 * agent stopped reading, aborted, or ended first.
 */
export type Outcome = "complete" | "error" | "cancelled" | "aborted" | "unfinished";

/** How a function gave its result: at once, through a promise, or as an async iterable in either way. */
export type Returns = "value" | "promise" | "iterable" | "promised-iterable";

export type HeaderList = [name: string, value: string][];

export interface ResponseHead {
  status: number;
  statusText: string;
  headers: HeaderList;
  /** Where redirects ended, if there were any. */
  url?: string;
}

/** A call's payload as we captured it. For a step that is not HTTP, the bodies are encoded values. */
export interface Payload {
  /** Set for HTTP calls. `api` is the id of the wire API that recognised the call. */
  http?: {
    method: string;
    url: string;
    api?: string;
    /** For an edit that changed the URL: the URL as the agent made it. */
    originalUrl?: string;
  };
  /** For an iterable, the response holds one encoded value on each line. */
  returns: Returns;
  /** Whether `requestBody()` is exactly this, found without expanding it. */
  hasRequestBody(body: Body): boolean;
  requestLength(): number;
  requestHeaders(): HeaderList;
  requestBody(): Body;
  /** For an edited request: the body as the agent made it. */
  originalBody?(): Body;
  /** Absent when no response came. */
  head(): ResponseHead | undefined;
  responseBody(): Body;
  /** Byte lengths. */
  chunks(): number[];
  /** An encoded value, when the outcome is `error`. */
  error(): string | undefined;
}

/** A tool's run as a third-party span kept it. */
export interface RebuiltTool {
  callId?: string;
  /** Parsed JSON, or the text when it is not JSON. Undefined when the span did not keep them. */
  arguments: unknown;
  /** Likewise. */
  result: unknown;
  hasResult: boolean;
  error?: string;
}

/** What is known of a step that was read from third-party spans. */
export interface Rebuilt {
  /** The vocabulary of its spans, as in `OpenInference`. */
  convention: string;
  /** What is not kept is unknown, not empty. With `system` true, a request without a system message had none. */
  kept: { input: boolean; system: boolean; tools: boolean };
  /** What was taken from another span, and from where. */
  repaired?: string;
  /** A doubt about the answer that the spans can neither confirm nor rule out. */
  caveat?: string;
  /** Set when another step may be the same call. Replay does not ask for this one, so a second request is drift. */
  mayBeDuplicate?: true;
  tool?: RebuiltTool;
}

/** One boundary call. What is large sits behind a function, and is expanded only when asked for. */
export interface Step {
  /** From 0, in the order the calls began. */
  step: number;
  kind: StepKind;
  /** The model or the tool; for plain HTTP, the method, host and path. */
  name: string;
  site?: string;
  traits?: readonly Trait[];
  provenance: Provenance;
  outcome: Outcome;
  /** For a stream that is complete since its last event was read: how the agent left it, without reading its end. */
  leftOpen?: Outcome;
  /** One line, when the call threw, or its status or the provider reported an error. */
  failure?: string;
  /** Why replay cannot serve this step. */
  problem?: string;
  startMs: number;
  durationMs: number;
  span: StoredSpan;
  /** Every span that reports the call, `span` among them. Set only when third-party spans do. */
  spans?: StoredSpan[];
  /** The process or run that made the call, and the call's place in it. */
  track: string;
  seq: number;
  /** The `seq` of the tool inside which the call was made. */
  within?: number;
  /** The API of an HTTP step, if the session was read with one of that id. */
  api?: WireApi;
  /** For model and embedding steps: who served it, the model that answered, and what it used. */
  vendor?: string;
  responseModel?: string;
  usage: Usage;
  /** In a fork: the edits that begin here, and whether this is where it left its parent. */
  edits?: unknown[];
  forkPoint?: boolean;
  /** What else the fork changed in the request, so that its target would take it. */
  adjustments?: Adjustment[];
  /** Set on a step that is being served, when the agent's request was the one from before the edit. */
  matchedOriginal?: boolean;
  /** Set on a step as it is served: the headers that differ from the recorded ones, and do not count. */
  changedHeaders?: string[];
  /** A step has one of these two, or both when a fork synthesized its payload from third-party spans. */
  payload?: Payload;
  rebuilt?: Rebuilt;
  /** What third-party spans kept of the request in its API's own words. */
  keptFields?(): KeptFields;
  modelRequest(): ModelRequest | undefined;
  modelResponse(): ModelResponse | undefined;
}

/** As in `model gpt-4o-mini at triage`. */
export function describeCall({ kind, name, site }: Pick<Step, "kind" | "name" | "site">): string {
  return `${kind} ${name}${site ? ` at ${site}` : ""}`;
}
