/** A framework that is bundled, or that an app has set up in some other way, runs its tools where no hook sees them. */
import { currentPort, type Port, type WireRequest } from "../../engine/port.js";
import { toolCallsOf } from "../../providers/messages.js";
import { headerValue } from "../../session/exact-step.js";
import { readResponse } from "../../session/step-content.js";
import type { Framework } from "./capture-tool.js";

/** Every framework that has not been hooked in this process. */
export const unhooked = new Set<Framework>();

/** For a framework that shows its tools to us one call at a time. */
export function noteHookedInRun(framework: Framework): void {
  hookedIn(currentPort())?.add(framework);
}

function hookedIn(port: Port | undefined): Set<Framework> | undefined {
  return port?.stateFor("hooked frameworks", () => new Set<Framework>());
}

/** Call it with each request. A replay that would go on to run such tools for real is stopped here. */
export function checkFramework({ headers, body }: WireRequest, port: Port): void {
  const userAgent = headerValue(headers, "user-agent") ?? "";
  const framework = [...unhooked].find((one) => one.userAgent.test(userAgent) && !hookedIn(port)?.has(one));
  if (!framework || !body || !Buffer.from(body).includes('"tools"') || (!port.hasFullCapture && !port.isReplaying))
    return;
  const problem = `${framework.name} was loaded in a way that cannot be hooked, as in a bundle, so its tools are not steps.`;
  if (port.effects) {
    port.warn(`${problem} Their code runs again on replay, with its files, commands and HTTP calls served.`);
    return;
  }
  port.noteUnhookedTools();
  if (port.isReplaying) stopBeforeTools(framework, port);
  else port.warn(`${problem} Load rewind-otel/register first, or wrap them in wrapTool.`);
}

function stopBeforeTools(framework: Framework, port: Port): void {
  const [call, next] = port.unusedSteps.slice(
    Math.max(
      0,
      port.unusedSteps.findIndex(({ kind }) => kind === "model"),
    ),
  );
  const [tool] = (call && readResponse(call)?.messages.flatMap(toolCallsOf)) ?? [];
  // A tool step in such a recording comes from `wrapTool`, which serves it now too.
  const isWrapped = port.toolsWereUnhooked && next?.kind === "tool";
  if (tool && !isWrapped)
    port.cannotServe(`the tool ${tool.name}`, `${framework.name} could not be hooked. Load rewind-otel/register first`);
}
