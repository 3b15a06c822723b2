/** Copies recorded steps and draws from a parent into its child. */
import { identifyCall } from "../../providers/registry.js";
import { drawKey, type Journal, parseDrawKey } from "../../session/journal.js";
import type { Payload, Provenance, Step } from "../../session/step.js";
import type { Call, CallResult } from "../call.js";
import type { RecordingStep, TrackRecorder } from "../track-recorder.js";

/** The call that a recorded step was. */
export function callOf(step: Step, payload: Payload): Call {
  const { kind, name, site, traits, rebuilt } = step;
  const body = payload.requestBody();
  const http = payload.http && { ...payload.http, headers: payload.requestHeaders() };
  const url = http && URL.canParse(http.url) && new URL(http.url);
  const known = url && step.api ? identifyCall(http.method, url, body.data, [step.api]) : undefined;
  const model = known && { api: known.api, vendor: step.vendor ?? known.vendor, requested: known.model };
  const original = payload.originalBody?.();
  const usage = step.adjustments && (() => step.usage);
  return { kind, name, site, traits, http, model, body, rebuilt, original, edits: step.edits, usage };
}

export function resultOf({ outcome, leftOpen, problem, failure = "" }: Step, payload: Payload): CallResult {
  const json = payload.error();
  const [type = "Error", ...message] = failure.split(": ");
  const error = json === undefined ? undefined : { json, type, message: message.join(": ") };
  const returns = payload.http ? undefined : payload.returns;
  const response = { head: payload.head(), body: payload.responseBody(), chunks: payload.chunks() };
  return { outcome: leftOpen ?? outcome, problem, error, returns, ...response };
}

/** The copy of each step, by the original's `seq`. */
type Copies = Map<number, RecordingStep>;

/** Writes a parent's steps into a child without anyone making the calls. `copies` starts with their enclosing tools. */
export function copySteps(
  steps: readonly Step[],
  recorder: TrackRecorder,
  copies: Copies,
  provenance: Provenance = "recorded",
): void {
  for (const step of steps) {
    if (!step.payload) continue;
    const copy = recorder.begin(callOf(step, step.payload), provenance, copies.get(step.within ?? -1));
    copies.set(step.seq, copy);
    copy.end(resultOf(step, step.payload));
  }
}

/** The draws made inside the copied tools, and with `outside` also the rest. Timers inside a tool are left to be real. */
export function copyDraws(draws: Journal["draws"], recorder: TrackRecorder, copies: Copies, outside = false): void {
  for (const [key, values] of draws) {
    const place = parseDrawKey(key);
    const within = copies.get(place.within ?? -1)?.seq;
    if (place.within === undefined ? !outside : within === undefined || place.api === "timer") continue;
    for (const value of values) recorder.noteDraw(drawKey({ ...place, within }), value);
  }
}
