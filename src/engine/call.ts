import type { Body } from "../../exporters/body.js";
import type { Usage } from "../providers/provider.js";
import type { Adjustment } from "../providers/settings.js";
import type { Vendor } from "../providers/vendor.js";
import type { WireApi } from "../providers/wire-api.js";
import type { HeaderList, Outcome, Rebuilt, ResponseHead, Returns } from "../session/step.js";
import type { StepKind } from "../session/step-kinds.js";
import type { Trait } from "../session/traits.js";
import type { WireRequest } from "./http/wire.js";

/** A boundary call as the agent made it, already redacted. */
export interface Call {
  kind: StepKind;
  name: string;
  site?: string;
  traits?: readonly Trait[];
  /** The answer to give if the call is to go nowhere. */
  empty?: { json: string; returns: Returns };
  /** How the function gives its result, for a stub of a tool that the session never called. Default: by a promise. */
  returns?: Returns;
  /** Set when the recording cannot answer, as for the end of a transaction that has gone live. */
  mustBeLive?: boolean;
  /** `originalUrl` is the URL as the agent made it, when a fork has edited it. */
  http?: { method: string; url: string; headers: HeaderList; originalUrl?: string };
  /** Set when the call belongs to a known API. */
  model?: { api: WireApi; vendor: string; requested?: string };
  body: Body;
  /** Why the request could not be kept. */
  problem?: string;
  /** The request before redaction, for a fork to edit and send. It is never stored. */
  wire?: WireRequest;
  /** Set when no agent made the call, so that `wire` has no key yet: the vendor whose key it is to get. */
  authorizeAs?: Vendor;
  /** What a fork adds: see `Step`. `original` is the body as the agent made it, when `body` is an edited one. */
  original?: Body;
  edits?: unknown[];
  adjustments?: Adjustment[];
  /** The provider's own counts, for an answer that was converted from another API. */
  usage?(): Usage | undefined;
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
