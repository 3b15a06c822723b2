import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { describeSteps } from "../../inspect/row-id.js";
import { describeValue } from "../../session/values/describe.js";
import type { AdapterReplay } from "./check-session.js";
import type { Divergence } from "./check-step.js";

const SKIPPED = {
  "no-adapter": "since there is no adapter for their kind",
  "inside-tool": "made inside a tool",
  partial: "recorded only in part",
};

/** The result as lines of text, for the terminal and for a report. A divergence is on the first line. */
export function describeAdapterReplay({ session, matched, total, skipped, divergence }: AdapterReplay): string[] {
  const notes = Object.entries(SKIPPED).flatMap(([reason, why]) => {
    const steps = skipped.filter((entry) => entry.reason === reason).map(({ step }) => step);
    return steps.length > 0 ? [`Not checked: ${describeSteps(steps)}, ${why}.`] : [];
  });
  const verdict = `The adapters matched ${matched} of ${counted(total, "step")} of "${safeLine(session)}".`;
  return [...(divergence ? describeDivergence(divergence) : []), ...notes, verdict];
}

function describeDivergence(divergence: Divergence): string[] {
  const { step, kind, name, reason, path, values } = divergence;
  const reasons = {
    "missing-adapter": `there is no ${kind} adapter`,
    "adapter-threw": "its adapter threw",
    "output-differs": `its output differs at ${path}`,
    "incomplete-step": "the session does not hold all of it, and doctor says why",
  };
  const heading = safeLine(`Step ${step} (${kind} ${name}) diverged: ${reasons[reason]}.`);
  if (reason === "missing-adapter" || reason === "incomplete-step") return [heading];
  const side = (which: "expected" | "actual") => {
    const shown = divergence[which] && values ? describeValue(values[which]) : divergence[which];
    return `  ${which.padEnd(8)} ${safeLine(shown ?? "(nothing)")}`;
  };
  return [heading, side("expected"), side("actual")];
}
