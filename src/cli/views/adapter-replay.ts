import { counted } from "../../base/quantities.js";
import { describeSteps } from "../../inspect/diagnosis.js";
import type { Divergence } from "../../operations/adapters/check-step.js";
import type { AdapterReplay } from "../../operations/adapters/replay-with-adapters.js";
import { describeValue } from "../../session/values/describe.js";
import { type Screen, safeLine } from "../terminal.js";

const SKIPPED = { "inside-tool": "made inside a tool", partial: "recorded only in part" };

type Painter = Pick<Screen, "paint">;

export function renderAdapterReplay(result: AdapterReplay, screen: Screen): string {
  return describeAdapterReplay(result, screen).join("\n");
}

/** A line for each thing to say. Default: unpainted. */
export function describeAdapterReplay(
  { session, matched, total, skipped, divergence }: AdapterReplay,
  screen: Painter = { paint: (_, text) => text },
): string[] {
  const notes = Object.entries(SKIPPED).flatMap(([reason, why]) => {
    const steps = skipped.filter((entry) => entry.reason === reason).map(({ step }) => step);
    return steps.length > 0 ? [`Not checked: ${describeSteps(steps)}, ${why}.`] : [];
  });
  const verdict = `The adapters matched ${matched} of ${counted(total, "step")} of "${safeLine(session)}".`;
  return [...(divergence ? divergenceLines(divergence, screen) : []), ...notes, verdict];
}

function divergenceLines(divergence: Divergence, screen: Painter): string[] {
  const { step, kind, name, reason, values } = divergence;
  const heading = screen.paint("red", safeLine(`Step ${step} (${kind} ${name}) diverged: ${explain(divergence)}.`));
  if (reason === "missing-adapter" || reason === "incomplete-step") return [heading];
  const side = (which: "expected" | "actual") => {
    const shown = divergence[which] && values ? describeValue(values[which]) : divergence[which];
    return `  ${which.padEnd(8)} ${safeLine(shown ?? "(nothing)")}`;
  };
  const hint = values ? [] : [screen.paint("dim", "Add --show-values to see the values behind these fingerprints.")];
  return [heading, side("expected"), side("actual"), ...hint];
}

function explain({ reason, kind, path }: Divergence): string {
  switch (reason) {
    case "missing-adapter":
      return `there is no ${kind} adapter`;
    case "adapter-threw":
      return "its adapter threw";
    case "output-differs":
      return `its output differs at ${path}`;
    case "incomplete-step":
      return "the session does not hold all of it, and doctor says why";
  }
}
