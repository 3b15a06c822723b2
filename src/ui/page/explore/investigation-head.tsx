import type { ComponentChildren } from "preact";
import { grouped, localTime } from "../../../base/quantities.js";
import type { Cost } from "../../../explore/budget.js";
import { cost, Figures } from "../parts/figures.js";

interface Props {
  title: string;
  file: Cost & { createdAt: string; strategy?: string; stoppedReason: string | null };
  rollouts: number;
  /** Says which session was investigated. */
  children: ComponentChildren;
}

/** The top of a search's or a blame's page. */
export function InvestigationHead({ title, file, rollouts, children }: Props) {
  const figures = {
    Strategy: file.strategy ?? null,
    Rollouts: grouped(rollouts),
    Tokens: `${file.callsWithoutUsage ? "≥ " : ""}${grouped(file.tokensSpent)}`,
    Cost: cost(file),
    Stopped: file.stoppedReason ?? "running, or killed",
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
