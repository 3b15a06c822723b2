import { bodyText } from "../../exporters/body.js";
import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import { commandLine } from "../base/command-line.js";
import { RewindError } from "../base/errors.js";
import { toolCallsOf } from "../providers/messages.js";
import { refuseAltered, type Session } from "./session.js";
import type { Step } from "./step.js";

/**
 * A step that cannot be served stops a replay when the agent gets there. A span that was lost cannot: an equal request
 * or a clock reading would quietly get another's answer. So such a session is refused before anything runs.
 */
export function refuseUnreplayable(session: Session): void {
  refuseAltered(session);
  const lost = session.problems.find((problem) => !problem.startsWith("Step "));
  if (!lost || session.steps.every((step) => step.rebuilt)) return;
  throw new RewindError("DRIFT", `Session "${session.id}" is incomplete, and cannot be served. ${lost}`, {
    next: commandLine("doctor", session.id),
  });
}

/** What to tell the user before replaying spans that came through an app's own pipeline. */
export function looseNotices({ tracks }: Session): string[] {
  const steps = tracks.find(({ loose }) => loose)?.steps ?? [];
  const spanned = new Set(
    steps.filter(({ kind, rebuilt }) => kind === "tool" && rebuilt?.tool?.hasResult !== false).map(({ name }) => name),
  );
  const asked = steps
    .flatMap((step) => step.modelResponse()?.messages.flatMap(toolCallsOf) ?? [])
    .map(({ name }) => name);
  const unspanned = [...new Set(asked)].filter((name) => !spanned.has(name));
  const foreign = [...new Set(steps.filter(({ rebuilt }) => rebuilt?.tool?.hasResult).map(({ name }) => name))];
  return [
    ...(unspanned.length > 0
      ? [`The session has no span for these tools, so they run for real: ${unspanned.join(", ")}.`]
      : []),
    ...(foreign.length > 0
      ? [
          `These tools are served if they are captured (wrapTool, or a framework's tool()), and else run for real: ${foreign.join(", ")}.`,
        ]
      : []),
    ...steps.flatMap(({ step, rebuilt }) =>
      rebuilt?.repaired ? [`Step ${step} was repaired: ${rebuilt.repaired}.`] : [],
    ),
    ...steps.flatMap(({ step, rebuilt }) =>
      rebuilt?.caveat ? [`Step ${step} may not be whole: ${rebuilt.caveat}.`] : [],
    ),
    ...steps.flatMap(({ step, kind, rebuilt, problem }) =>
      kind === "model" && !problem && rebuilt?.kept.input === false
        ? [`The spans did not keep the prompt of step ${step}, so it is served unchecked.`]
        : [],
    ),
  ];
}

export function placeholderWarnings(steps: Step[], tense: "was" | "will be"): string[] {
  const redacted = steps.filter(
    ({ payload }) => payload && placeholdersIn(bodyText(payload.responseBody()) + (payload.error() ?? "")).length > 0,
  );
  if (redacted.length === 0) return [];
  const numbers = redacted.map(({ step }) => step).join(", ");
  return [`A secret was redacted when recording, so a placeholder ${tense} served in its place (step ${numbers}).`];
}
