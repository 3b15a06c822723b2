import { bodyBytes, bodyText } from "../../exporters/body.js";
import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import { messageOf, RewindError } from "../base/errors.js";
import { toolCallsOf } from "../providers/messages.js";
import { refuseAltered, type Session } from "./session.js";
import type { Step } from "./step.js";

/**
 * A step that cannot be served, or a gap, stops a replay when the agent gets there. A step that was lost, or that this
 * version cannot read, does not: an equal request or a clock reading would quietly get another call's answer. So such
 * a session is refused before anything runs.
 */
export function refuseUnreplayable(session: Session): void {
  refuseAltered(session);
  const isAllRebuilt = session.steps.every((step) => step.rebuilt);
  const fatal = session.problems.find(
    ({ code }) => code === "unknown-kind" || (code !== "unservable-step" && code !== "gap" && !isAllRebuilt),
  );
  if (!fatal) return;
  throw new RewindError("DRIFT", `Session "${session.id}" is incomplete, and cannot be served. ${fatal.message}`, {
    next: { operation: "doctor", input: { session: session.id } },
  });
}

/** What to tell the user before replaying calls that were recorded outside any run, through an app's own pipeline. */
export function outsideRunNotices({ tracks }: Session): string[] {
  const steps = tracks.find(({ outsideRun }) => outsideRun)?.steps ?? [];
  const names = (calls: { name: string }[]) => [...new Set(calls.map(({ name }) => name))].join(", ");
  const tools = steps.filter(({ kind, rebuilt }) => kind === "tool" && rebuilt?.tool?.hasResult !== false);
  const requested = steps.flatMap((step) => step.modelResponse()?.messages.flatMap(toolCallsOf) ?? []);
  const unrecorded = names(requested.filter(({ name }) => !tools.some((tool) => tool.name === name)));
  const thirdParty = names(tools.filter(({ rebuilt }) => rebuilt?.tool?.hasResult));

  const notices: string[] = [];
  if (unrecorded) notices.push(`The session has no span for these tools, so their code runs again: ${unrecorded}.`);
  if (thirdParty) {
    const condition = "if they are captured (wrapTool, or a framework's tool()), and else run again";
    notices.push(`These tools are served ${condition}: ${thirdParty}.`);
  }
  for (const { step, kind, rebuilt, problem } of steps) {
    if (rebuilt?.repaired) notices.push(`Step ${step} was repaired: ${rebuilt.repaired}.`);
    if (rebuilt?.mayBeDuplicate) notices.push(`Step ${step} is left out: ${problem}.`);
    if (rebuilt?.caveat) notices.push(`Step ${step} may not be whole: ${rebuilt.caveat}.`);
    if (kind === "model" && !problem && rebuilt?.kept.input === false) {
      notices.push(`The spans did not keep the whole prompt of step ${step}, so it is served with little or no check.`);
    }
  }
  return notices;
}

export function placeholderWarnings(steps: Step[], tense: "was" | "will be"): string[] {
  const served = ({ payload }: Step) => (payload ? bodyText(payload.responseBody()) + (payload.error() ?? "") : "");
  const numbers = steps.flatMap((step) => (placeholdersIn(served(step)).length > 0 ? step.step : [])).join(", ");
  if (numbers === "") return [];
  return [`A secret was redacted when recording, so a placeholder ${tense} served in its place (step ${numbers}).`];
}

/** Builds a step's response as replay would, and says why that fails, if it does. */
export function rebuildProblem({ problem, payload, modelResponse }: Step): string | undefined {
  if (problem) return problem;
  try {
    modelResponse();
    if (!payload?.head()) return undefined;
    const size = bodyBytes(payload.responseBody()).length;
    const chunked = payload.chunks().reduce((sum, length) => sum + length, 0);
    return size === chunked ? undefined : `its chunks add up to ${chunked} bytes, and its body has ${size}`;
  } catch (error) {
    return messageOf(error);
  }
}
