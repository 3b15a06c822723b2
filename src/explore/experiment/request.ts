/** What an experiment is asked to do. */
import type { Store } from "../../../exporters/stores/store.js";
import type { WireApi } from "../../providers/wire-api.js";
import type { Runner } from "../../runners/runner.js";
import type { Session } from "../../session/session.js";
import type { BudgetLimits } from "../budget.js";
import type { Edits, LiveOptions } from "../edits.js";
import type { RolloutHost } from "../rollouts.js";
import type { ExperimentFile } from "./experiment-file.js";
import type { Place } from "./first-change.js";

/** One of the chosen sessions. It is opened each time that it is needed, since there may be thousands. */
export interface Subject {
  id: string;
  selector: string;
  open(): Promise<{ session: Session; request: RolloutHost["request"] }>;
}

export interface ExperimentRequest extends Place, Pick<ExperimentFile, "repeat" | "chosenBy"> {
  subjects: readonly Subject[];
  /** With none, the change is the agent's code as it is now. */
  edits?: Edits;
  runner: Runner;
  store: Store;
  apis: readonly WireApi[];
  live: LiveOptions & { runEffects?: boolean };
  budget?: BudgetLimits;
  /** The experiment to resume. */
  saved?: ExperimentFile;
  signal?: AbortSignal;
}

/** Fresh runs without the change are possible only where the code is still the recorded one. */
export function hasControls({ edits, repeat }: ExperimentRequest): boolean {
  return edits !== undefined && repeat > 1;
}
