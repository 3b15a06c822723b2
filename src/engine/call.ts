import type { Body } from "../../exporters/body.js";
import type { Provider } from "../providers/provider.js";
import type { HeaderList, Outcome, Rebuilt, ResponseHead, Returns } from "../session/step.js";
import type { StepKind } from "../session/step-kinds.js";
import type { WireRequest } from "./http/wire.js";

/** A boundary call as the agent made it, already redacted. */
export interface Call {
  kind: StepKind;
  name: string;
  site?: string;
  http?: { method: string; url: string; headers: HeaderList };
  /** Set when a provider recognised the call. */
  model?: { provider: Provider; vendor: string; requested?: string };
  body: Body;
  /** The request before redaction, for a fork to edit and send. It is never stored. */
  wire?: WireRequest;
  /** What a fork adds: see `Step`. `original` is the body as the agent made it, when `body` is an edited one. */
  original?: Body;
  edits?: unknown[];
  forkPoint?: boolean;
  rebuilt?: Rebuilt;
}

/** How a call ended, already redacted. */
export interface CallResult {
  outcome: Outcome;
  returns?: Returns;
  head?: ResponseHead;
  body?: Body;
  chunks?: number[];
  error?: { json: string; type: string; message: string };
  /** Why this result cannot be served. */
  problem?: string;
}
