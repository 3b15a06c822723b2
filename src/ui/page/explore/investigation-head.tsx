import type { ComponentChildren } from "preact";
import { withFlags } from "../../../base/advice.js";
import { grouped, localTime } from "../../../base/quantities.js";
import type { Cost } from "../../../explore/budget.js";
import { STOP_REASONS, type Stop } from "../../../explore/stop-reasons.js";
import { cost, Figures } from "../parts/figures.js";

interface Props {
  title: string;
  file: Cost & { createdAt: string; strategy?: string; state: string };
  rollouts: number;
  /** Says what was investigated. */
  children: ComponentChildren;
}

/** The top of the page of a search, a blame or an experiment. */
export function InvestigationHead({ title, file, rollouts, children }: Props) {
  const figures = {
    Strategy: file.strategy ?? null,
    Rollouts: grouped(rollouts),
    Tokens: `${file.callsWithoutUsage ? "≥ " : ""}${grouped(file.tokensSpent)}`,
    Cost: cost(file),
    State: file.state,
  };
  return (
    <div class="page-head">
      <div class="heading">
        <h1>{title}</h1>
        <p class="muted">
          {localTime(file.createdAt)} · {children}
        </p>
      </div>
      <Figures of={figures} />
    </div>
  );
}

export function WhyStopped({ state }: { state: Stop | "running" | "running, or killed" }) {
  if (state === "running" || state === "running, or killed") return null;
  return <p class="muted">Stopped: {withFlags(STOP_REASONS[state])}.</p>;
}
