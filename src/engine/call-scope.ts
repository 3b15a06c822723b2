import type { Span } from "@opentelemetry/api";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import type { WireApi } from "../providers/wire-api.js";
import type { Step } from "../session/step.js";
import type { Serializer } from "../session/values/serializer.js";
import type { Call } from "./call.js";
import type { DriftDetail } from "./drift.js";
import type { OpenCall } from "./open-call.js";
import type { TrackPlayer } from "./track-player.js";
import type { TrackRecorder } from "./track-recorder.js";

/** The part of `Run` that the code for a single call needs. `Run` imports that code, so it cannot import `Run`. */
export interface RunCore {
  readonly redactor: Redactor;
  readonly apis: readonly WireApi[];
  readonly serializers: readonly Serializer[];
  readonly recorder: TrackRecorder | undefined;
  readonly player: TrackPlayer | undefined;
  readonly fork: { readonly hasForked: boolean; replaces(step: Step): boolean } | undefined;
  readonly unread: Set<OpenCall>;
  readonly ended: boolean;
  begin(describe: () => Call, scope: CallScope): OpenCall;
  warn(message: string): void;
  isSameText(recorded: string, live: string | undefined): boolean;
  gap(message: string): void;
  stop(drift: DriftDetail): Error;
}

/** Where in a run some code is executing. */
export interface CallScope {
  run: RunCore;
  /** The name given by `withSite`. */
  site?: string;
  /** The tool whose body this is. */
  tool?: OpenCall;
  /** In a process that is recorded whole: the server's turn, whose own session gets a copy of each call. */
  turn?: TrackRecorder;
  /** The span that groups the calls made here, and the tool that it was opened in. */
  group?: { span: Span; tool: OpenCall | undefined };
}

/** The nearer of the enclosing group and the enclosing tool. */
export function parentSpanOf({ tool, group }: CallScope): Span | undefined {
  return group && group.tool === tool ? group.span : tool?.recording?.span;
}
