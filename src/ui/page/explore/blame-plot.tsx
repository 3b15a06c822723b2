import type { BlameFile } from "../../../explore/blame/blame-file.js";
import { percent } from "../parts/figures.js";

const [TOP, HEIGHT] = [12, 200];
const GRID = [0, 0.25, 0.5, 0.75, 1];
const MOST_LABELS = 12;

/** The chance of success from each step that was tried. Across is in shares of the width, so that text keeps its size. */
export function BlamePlot({ blame: { candidates, steps, step: named } }: { blame: BlameFile }) {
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
