import type { SendLive, WireRequest, WireResponse } from "../../engine/http/wire.js";
import { outsideRuns, type Scope } from "../../engine/scope.js";
import { telemetryAnswer } from "./telemetry.js";

/** Makes a request a step, unless it is telemetry: how often that is sent, and with what ids, differs on every run. */
export async function sendRequest(request: WireRequest, scope: Scope, sendLive: SendLive): Promise<WireResponse> {
  const success = telemetryAnswer(request);
  if (!success) return scope.run.exchange(request, scope, sendLive);
  return scope.run.player ? success : outsideRuns(() => sendLive());
}
