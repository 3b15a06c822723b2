import type { BlameFile } from "../../../explore/blame/blame-file.js";
import { percent, UNKNOWN } from "../parts/figures.js";
import { Stack, Table } from "../parts/layout.js";
import { Await, Notice } from "../parts/states.js";
import { Link } from "../parts/text.js";
import { sessionHref, useTitle } from "../route.js";
import { ask } from "../server.js";
import { useLoad } from "../use-load.js";
import { BlamePlot } from "./blame-plot.js";
import { InvestigationHead } from "./investigation-head.js";

const POLL_MS = 2000;
const OUTCOME_TONES = { reached: "good", missed: "bad", "tool-miss": "warn", error: "plain" };

export function verdictOf({ verdict, step }: Pick<BlameFile, "verdict" | "step">): string {
  switch (verdict) {
    case "found":
      return `Step ${step} is the last from which the goal was within reach.`;
    case "never":
      return "The chance is low from the first step on.";
    case "weak":
      return "The evidence is too weak to name a step.";
  }
}

export function BlamePage({ id }: { id: string }) {
  useTitle(`Blame ${id}`);
  const loaded = useLoad(() => ask("savedBlame", { id }), [id], { everyMs: () => POLL_MS });
  return (
    <Stack>
      <Await loaded={loaded}>{(blame) => <Blame id={id} blame={blame} />}</Await>
    </Stack>
  );
}

function Blame({ id, blame }: { id: string; blame: BlameFile }) {
  const { session, rollouts, suspects } = blame;
  const likely = suspects.map(
    ({ step, probability }) => `${step === null ? "no step" : `step ${step}`} (${percent(probability)})`,
  );
  return (
    <>
      <InvestigationHead title={`Blame ${id}`} file={blame} rollouts={rollouts.length}>
        of <Link to={sessionHref(session)}>{session}</Link>
      </InvestigationHead>
      <Notice tone={blame.verdict === "found" ? "info" : "warn"}>
        <strong>{verdictOf(blame)}</strong> {likely.length > 0 && `Likeliest: ${likely.join(", ")}.`}
        {blame.hangsOnToolMisses && " Rollouts that stopped at a tool miss could change this: see --tool-miss."}
      </Notice>
      <BlamePlot blame={blame} />
      <Steps blame={blame} />
    </>
  );
}

function Steps({ blame: { session, steps, rollouts, step: named } }: { blame: BlameFile }) {
  return (
    <Table
      label="Steps tried"
      columns={["From", "Rollouts"]}
      figures={["Reached the goal", "Unknown", "Chance", "95% interval"]}
    >
      {steps.map(({ step, samples, successes, unknown, chance, interval }) => (
        <tr key={step} aria-current={step === named}>
          <td>
            <a href={sessionHref(session, { step })}>Step {step}</a>
          </td>
          <td>
            {rollouts
              .filter((rollout) => rollout.step === step)
              .map(({ outcome, sessionId, error }, index) => (
                <a
                  key={index}
                  class={`dot ${OUTCOME_TONES[outcome]}`}
                  href={sessionId === null ? undefined : sessionHref(sessionId)}
                  title={error ?? outcome}
                >
                  {outcome === "reached" ? "✓" : outcome === "missed" ? "✕" : "?"}
                </a>
              ))}
          </td>
          <td class="figure">{`${successes} of ${samples}`}</td>
          <td class="figure">{unknown}</td>
          <td class="figure">{chance === null ? UNKNOWN : percent(chance)}</td>
          <td class="figure muted">{interval.map(percent).join(" to ")}</td>
        </tr>
      ))}
    </Table>
  );
}
