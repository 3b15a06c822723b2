import { outsideRuns, type Port, type SendLive, type WireRequest, type WireResponse } from "../engine/port.js";
import { telemetryAnswer } from "./guard/telemetry.js";
import { mcpResponse } from "./mcp/http.js";
import { checkFramework } from "./tools/unhooked.js";

/** Makes an HTTP request a step, whichever client made it. Telemetry is none: how often that is sent differs on every run. */
export async function sendRequest(request: WireRequest, port: Port, sendLive: SendLive): Promise<WireResponse> {
  const success = telemetryAnswer(request, port);
  if (success) return port.unrecorded("telemetry") === "swallow" ? success : outsideRuns(() => sendLive());
  checkFramework(request, port);
  return mcpResponse(request, port, sendLive) ?? port.exchange(request, sendLive);
}
