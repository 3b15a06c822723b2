import { withFlags } from "../../../base/advice.js";
import type { BlameFile, BlameRollout, BlameStep } from "../../../explore/blame/blame-file.js";
import { percent, UNKNOWN } from "../parts/figures.js";
import { Await, Notice, Notices, Page } from "../parts/layout.js";
import { type Column, Table } from "../parts/table.js";
import { SessionLink, Text } from "../parts/text.js";
import { sessionHref, useTitle } from "../route.js";
import { type Reply, useAnswer, WATCH } from "../server.js";
import { InvestigationHead, WhyStopped } from "./investigation-head.js";

const OUTCOME_TONES = { reached: "good", missed: "bad", "tool-miss": "warn", error: "plain" };

export function BlamePage({ id }: { id: string }) {
  useTitle(`Blame ${id}`);
  const loaded = useAnswer("savedBlame", { id }, WATCH);
  return (
    <Page>
      <Await loaded={loaded}>{(blame) => <Blame id={id} blame={blame} />}</Await>
    </Page>
  );
}

function Blame({ id, blame }: { id: string; blame: Reply<"savedBlame"> }) {
  const { session, rollouts, verdict, finding, notes, hasFailed } = blame;
  return (
    <>
      <InvestigationHead title={`Blame ${id}`} file={blame} rollouts={rollouts.length}>
        of <SessionLink id={session} />
      </InvestigationHead>
      <Notice tone={hasFailed ? "bad" : verdict === "found" ? "info" : "warn"}>
        <Text as="strong">{withFlags(finding)}</Text>
      </Notice>
      <Notices tone="warn" of={notes} />
      <WhyStopped state={blame.state} />
      {!hasFailed && <BlamePlot blame={blame} />}
      <Steps blame={blame} />
    </>
  );
}

function Steps({ blame: { session, steps, rollouts, step: named } }: { blame: BlameFile }) {
  const dots = ({ step }: BlameStep) => rollouts.filter((rollout) => rollout.step === step).map(dot);
  const columns: Column<BlameStep>[] = [
    { title: "From", cell: ({ step }) => <a href={sessionHref(session, { step })}>Step {step}</a> },
    { title: "Rollouts", cell: dots },
    { title: "Reached the goal", class: "figure", cell: ({ successes, samples }) => `${successes} of ${samples}` },
    { title: "Unknown", class: "figure", cell: ({ unknown }) => unknown },
    { title: "Chance", class: "figure", cell: ({ chance }) => (chance === null ? UNKNOWN : percent(chance)) },
    { title: "95% interval", class: "figure muted", cell: ({ interval }) => interval.map(percent).join(" to ") },
  ];
  return <Table label="Steps tried" columns={columns} rows={steps} isCurrent={({ step }) => step === named} />;
}

function dot({ outcome, sessionId, error }: BlameRollout) {
  const link = sessionId === null ? undefined : sessionHref(sessionId);
  return (
    <a class={`dot ${OUTCOME_TONES[outcome]}`} href={link} title={withFlags(error ?? outcome)}>
      {outcome === "reached" ? "✓" : outcome === "missed" ? "✕" : "?"}
    </a>
  );
}

const [TOP, HEIGHT] = [12, 200];
const GRID = [0, 0.25, 0.5, 0.75, 1];
const MOST_LABELS = 12;

/** The chance of success from each step that was tried. Each x is a percentage of the width, so that text keeps its size. */
function BlamePlot({ blame: { candidates, steps, step: named } }: { blame: BlameFile }) {
  const across = (place: number) => `${(100 * place) / candidates.length}%`;
  const x = (step: number) => across(candidates.indexOf(step) + 0.5);
  const y = (chance: number) => TOP + HEIGHT * (1 - chance);
  const points = steps.flatMap(({ step, chance, interval }) => (chance === null ? [] : [{ step, chance, interval }]));
  const labelEvery = Math.ceil(candidates.length / MOST_LABELS);
  const labelled = candidates.filter((_, index) => index % labelEvery === 0);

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
        {labelled.map((step) => (
          <text key={step} x={x(step)} y={y(0) + 20} text-anchor="middle">
            {step}
          </text>
        ))}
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
