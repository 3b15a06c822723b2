import type { BlameFile } from "../../../explore/blame/blame-file.js";
import { percent, UNKNOWN } from "../parts/figures.js";
import { Stack, Table } from "../parts/layout.js";
import { Await, Notice } from "../parts/states.js";
import { Link } from "../parts/text.js";
import { sessionHref, useTitle } from "../route.js";
import { ask } from "../server.js";
import { useLoad } from "../use-load.js";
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

const [TOP, HEIGHT] = [12, 200];
const GRID = [0, 0.25, 0.5, 0.75, 1];
const MOST_LABELS = 12;

/** The chance of success from each step that was tried. Across is in shares of the width, so that text keeps its size. */
function BlamePlot({ blame: { candidates, steps, step: named } }: { blame: BlameFile }) {
  const across = (place: number) => `${(100 * place) / candidates.length}%`;
  const x = (step: number) => across(candidates.indexOf(step) + 0.5);
  const y = (chance: number) => TOP + HEIGHT * (1 - chance);
  const points = steps.flatMap(({ step, chance, interval }) => (chance === null ? [] : [{ step, chance, interval }]));
  const labelEvery = Math.ceil(candidates.length / MOST_LABELS);

  return (
    <figure class="card plot">
      <h3>Chance of reaching the goal from each step, with its 95% interval</h3>
      <svg height={TOP + HEIGHT + 28} role="img" aria-label="Success by step">
        {named !== null && <rect x={across(candidates.indexOf(named))} width={across(1)} y={TOP} height={HEIGHT} />}
        {GRID.map((chance) => (
          <g key={chance}>
            <line class="grid" x1="0" x2="100%" y1={y(chance)} y2={y(chance)} />
            <text x="-8" y={y(chance) + 4} text-anchor="end">
              {percent(chance)}
            </text>
          </g>
        ))}
        {candidates.map(
          (step, index) =>
            index % labelEvery === 0 && (
              <text key={step} x={x(step)} y={y(0) + 20} text-anchor="middle">
                {step}
              </text>
            ),
        )}
        {points.map(({ step, chance, interval: [low, high] }, index) => {
          const next = points[index + 1];
          return (
            <g key={step}>
              <title>{`Step ${step}: ${percent(chance)}`}</title>
              {next && <line class="trend" x1={x(step)} y1={y(chance)} x2={x(next.step)} y2={y(next.chance)} />}
              <line class="spread" x1={x(step)} x2={x(step)} y1={y(low)} y2={y(high)} />
              <circle cx={x(step)} cy={y(chance)} r="5" />
            </g>
          );
        })}
      </svg>
    </figure>
  );
}
