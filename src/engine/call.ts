import type { Body } from "../../exporters/body.js";
import type { Provider } from "../providers/provider.js";
import type { HeaderList, Outcome, ResponseHead, Returns, StepKind } from "../session/step.js";

/** A boundary call as the agent made it, already redacted. */
export interface Call {
  kind: StepKind;
  name: string;
  site?: string;
  http?: { method: string; url: string; headers: HeaderList };
  /** Set when a provider recognised the call. */
  model?: { provider: Provider; vendor: string; requested?: string };
  body: Body;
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
