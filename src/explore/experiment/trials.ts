/** Runs an experiment's trials within its budget. */
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { ConfigurationError, RewindError } from "../../base/errors.js";
import { addCosts, type Budget, type Cost, costOfSteps, FREE, type Share } from "../budget.js";
import { childId, storedForm } from "../resuming.js";
import type { ExperimentStop, Judged, SessionTrials, Trial } from "./experiment-file.js";
import { type JudgingContext, judgeRun } from "./judging.js";
import type { Plan, Planned } from "./plan.js";
import { type ExperimentRequest, hasControls } from "./request.js";
import { forkRun, type Run, reasonOf, recordedRun, UnknownRunError } from "./runs.js";
import type { StoredTries } from "./stored-tries.js";

/** After this many in a row the provider or the key is at fault, and not the sessions. */
const FAILURES_TO_GIVE_UP = 5;

export interface TrialsConfig extends Pick<JudgingContext, "score" | "isMetOnceReached"> {
  id: string;
  budget: Budget;
  tries: StoredTries;
  redactor: Redactor;
  onTrial(session: SessionTrials, trial: Trial): Promise<void>;
}

/** A session, and its place among the experiment's. */
export interface Entry {
  planned: Planned;
  state: SessionTrials;
  index: number;
  /** The recorded run, as far as it can be judged for nothing. That finds a scorer's faults before anything is paid for. */
  recorded?: Promise<Judged>;
}

/** What the forks of one trial are named after. Its run with the change has just this name. */
export function trialName(id: string, { index, state }: Pick<Entry, "index" | "state">, repeat: number): string {
  return `${childId(id, index)}${state.trials.length > 1 ? `.${repeat + 1}` : ""}`;
}

export class Trials {
  /** How often a call waited for a busy provider. */
  waits = 0;
  /** What first kept a trial from starting. */
  startError: unknown;
  private failuresInRow = 0;
  private readonly told = new Set<string>();

  constructor(
    private readonly request: ExperimentRequest,
    private readonly plan: Plan,
    private readonly config: TrialsConfig,
  ) {}

  /** Runs each trial that has not been judged yet, and says why it stopped. Leaves none running. */
  async run(entries: Entry[]): Promise<ExperimentStop> {
    const { budget } = this.config;
    const { signal, edits } = this.request;
    const rollouts = hasControls(this.request) ? 2 : 1;
    const due = entries.flatMap((entry) =>
      entry.state.trials.flatMap((trial, repeat) => (trial ? [] : { entry, repeat })),
    );
    const isFree = ({ entry }: (typeof due)[number]) =>
      entry.planned.error !== undefined || entry.state.touched === false;
    for (const { entry, repeat } of due.filter(isFree)) if (!signal?.aborted) await this.runTrial(entry, repeat, {});

    const queue = due.filter((one) => !isFree(one)).reverse();
    const halt = () =>
      signal?.aborted ? "interrupted" : this.failuresInRow >= FAILURES_TO_GIVE_UP && "provider-error";
    await budget.run(async () => {
      const next = queue.at(-1);
      if (!next || halt()) return undefined;
      const { entry, repeat } = next;
      const job = (share: Share) => {
        queue.pop();
        return this.runTrial(entry, repeat, share);
      };
      // Today's code may differ nowhere, so all that is known is whether its calls have a price.
      const { expected: whole } = entry.planned;
      const one = edits ? whole : { ...FREE, costUsd: whole.costUsd && 0 };
      return Object.assign(job, { expected: Array<Cost>(rollouts).fill(one).reduce(addCosts), rollouts });
    });
    return halt() || (queue.length > 0 ? (budget.stop ?? "max-rollouts") : "finished");
  }

  private async runTrial(entry: Entry, repeat: number, share: Share): Promise<void> {
    const { budget, tries, redactor } = this.config;
    const { signal } = this.request;
    const { state } = entry;
    if (state.trials[repeat]) return;
    const made: string[] = [];
    const spending = async () => {
      const sessions = await tries.open(made);
      const costs = await Promise.all(sessions.map(({ steps }) => costOfSteps(steps)));
      return { cost: costs.reduce(addCosts, FREE), forks: sessions.filter(({ id }) => !isJudgeName(id)).length };
    };
    let trial: Trial;
    try {
      trial = await this.compare(entry, repeat, share, made, async () => (await spending()).cost);
      this.failuresInRow = 0;
    } catch (error) {
      if (error instanceof RewindError && ["STORE_UNAVAILABLE", "SESSION_EXISTS"].includes(error.code)) throw error;
      const unknown = error instanceof UnknownRunError ? error : undefined;
      if (unknown?.isProviderDown || error instanceof ConfigurationError) this.failuresInRow++;
      if (!unknown?.child && !signal?.aborted) this.startError ??= error;
      trial = { error: signal?.aborted ? "It was interrupted." : reasonOf(error), child: unknown?.child };
    } finally {
      const { cost, forks } = await spending();
      budget.count(cost, { rollouts: forks, isCutOff: signal?.aborted && Boolean(cost.callsWithoutUsage) });
    }
    trial = storedTrial(trial, redactor);
    // Serving a session again would give the same again.
    if (state.touched === false || entry.planned.error !== undefined) state.trials.fill(trial);
    state.trials[repeat] = trial;
    await this.config.onTrial(state, trial);
  }

  private async compare(entry: Entry, repeat: number, share: Share, made: string[], spent: () => Promise<Cost>) {
    const { id, budget } = this.config;
    const { edits, runner, live, saved, signal } = this.request;
    const { sharedCommand } = this.plan;
    const isControlled = hasControls(this.request);
    const { planned, state } = entry;
    if (planned.error !== undefined) throw new UnknownRunError(planned.error);
    const { session: parent, request } = await planned.open();
    const context: JudgingContext = {
      ...this.config,
      parent,
      live,
      hadEffects: saved?.setup.toolMiss === "live" || saved?.setup.runEffects === true,
      host: { runner, request: { ...request, sharedCommand, signal } },
      told: this.told,
      isCodeChanged: !edits,
      covers: async (cost) => budget.covers(addCosts(await spent(), cost)),
      onSession: (session) => made.push(session),
      onWaits: (count) => {
        this.waits += count;
      },
    };
    const { step } = planned;
    const recorded = await recordedRun(parent, context.host, step);
    entry.recorded ??= judgeRun(context, recorded);
    const asRecorded = await entry.recorded;
    if (state.touched === false) return { before: asRecorded, after: asRecorded };

    const name = trialName(id, entry, repeat);
    const after = await forkRun(context, name, { edits, step, share: isControlled ? part(share, 1 / 2) : share });
    state.touched ||= after.touched === true;
    state.step ??= after.step ?? null;
    if (!after.touched) return { before: asRecorded, after: asRecorded };
    const before: Run = isControlled
      ? await forkRun(context, `${name}-control`, { step, share: rest(share, await spent()) })
      : recorded;
    const judgedAfter = await judgeRun(context, after, { other: before, name });
    const isScored = before === recorded && asRecorded.score !== null;
    return {
      before: isScored ? asRecorded : await judgeRun(context, before, { other: after, name }),
      after: judgedAfter,
    };
  }
}

export function isJudgeName(name: string): boolean {
  return name.includes("-judge-");
}

function part({ tokens, usd }: Share, fraction: number): Share {
  return { tokens: tokens && tokens * fraction, usd: usd && usd * fraction };
}

function rest({ tokens, usd }: Share, { tokensSpent, costUsd }: Cost): Share {
  return { tokens: tokens && Math.max(0, tokens - tokensSpent), usd: usd && Math.max(0, usd - (costUsd ?? 0)) };
}

/** Ids stay as they are, since a user's pattern may match one. */
function storedTrial(trial: Trial, redactor: Redactor): Trial {
  if ("error" in trial) return { ...trial, error: redactor.text(trial.error) };
  const stored = ({ failure, reason, ...run }: Judged) => ({ ...run, ...storedForm({ failure, reason }, redactor) });
  return { before: stored(trial.before), after: stored(trial.after) };
}
