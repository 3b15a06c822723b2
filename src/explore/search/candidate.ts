import { isDeepStrictEqual } from "node:util";
import type { Step } from "../../session/step.js";
import { canShareStep, changesNothing } from "./actions.js";
import type { Action, SearchNode } from "./search-file.js";

/** A candidate that only ever stops at a tool miss teaches nothing, and would use up the budget. */
const MAX_UNKNOWN = 3;

type StepOutline = Pick<Step, "step" | "kind" | "site">;

/** A session that a search can fork: the one searched, or a rollout's child. */
export interface ForkableSession {
  sessionId: string;
  node?: SearchNode;
  /** From the step at which it was itself forked, or from the search's step. */
  steps: readonly StepOutline[];
}

export interface Placement {
  base: ForkableSession;
  step: number;
}

/** A stack of actions, and what its rollouts have shown. The root has no action and no rollouts. */
export class Candidate {
  readonly path: readonly Action[];
  /** The ancestor whose sessions this candidate forks. */
  readonly anchor: Candidate;
  /** The last actions of `path`, which that fork applies together at one step. */
  readonly together: readonly Action[];
  /** The same for stacks that differ only in the order of actions at one step. */
  readonly key: string;
  readonly nodes: SearchNode[] = [];
  readonly bases: ForkableSession[] = [];
  /** Set once its actions have been asked for. */
  children: Candidate[] | undefined;
  readonly scores: number[] = [];
  running = 0;
  failed = 0;
  unknown = 0;

  constructor(
    readonly parent?: Candidate,
    action?: Action,
    sharesStep = false,
  ) {
    this.path = parent && action ? [...parent.path, action] : [];
    this.anchor = (sharesStep ? parent?.anchor : parent) ?? this;
    this.together = this.path.slice(this.anchor.path.length);
    this.key = parent ? this.anchor.key + JSON.stringify(this.together.map(({ id }) => id).sort()) : "";
  }

  get label(): string {
    const labels = this.together.map(({ id, label = id }) => label).join(" + ");
    return this.anchor.parent ? `${this.anchor.label} > ${labels}` : labels;
  }

  get prior(): number {
    return this.path.at(-1)?.prior ?? 1;
  }

  /** The rollouts that are evidence. */
  get samples(): number {
    return this.scores.length + this.failed;
  }

  /** Running rollouts count, so that those started together do not all pick the same candidate. */
  get tries(): number {
    return this.samples + this.unknown + this.running;
  }

  /** A fork that could not even start, for want of a key for instance, would not start next time. */
  get isHopeless(): boolean {
    if (this.scores.length > 0) return false;
    return this.unknown >= MAX_UNKNOWN || this.nodes.some(({ status, sessionId }) => status === "failed" && !sessionId);
  }

  /** Where the next rollout would fork. It rotates through the anchor's sessions, so that one lucky one is not reused. */
  placement(): Placement | undefined {
    const [first] = this.together;
    const { bases, parent } = this.anchor;
    const places = bases.flatMap((base) => {
      const step = first && stepFor(first, base.steps, parent === undefined);
      return step ? [{ base, step: step.step }] : [];
    });
    return places[this.tries % places.length];
  }

  /** The candidate that has `action` on top of this one's. Undefined if that would add nothing, or undo an edit. */
  stacked(action: Action): Candidate | undefined {
    if (!this.parent) return new Candidate(this, action);
    const { atStep, site, overrides } = action;
    const here = this.bases[0]?.steps[0];
    const fits = this.together.every((other) => canShareStep(other, action));
    if (atStep === undefined && site === undefined) {
      const isRepeat = this.path.some((other) => isDeepStrictEqual(other.overrides, overrides));
      if (isRepeat || changesNothing(action)) return undefined;
      if (fits) return new Candidate(this, action, true);
    } else if (site === undefined ? atStep === here?.step : site === here?.site) {
      return fits ? new Candidate(this, action, true) : undefined;
    }
    // A session keeps its edits for later forks, but it cannot keep a function.
    return this.path.some((other) => other.overrides?.transformRequest) ? undefined : new Candidate(this, action);
  }
}

/** In the searched session an action may take the first step. In a child, that one is already edited. */
export function stepFor({ atStep, site }: Action, steps: readonly StepOutline[], isRoot: boolean) {
  const free = isRoot ? steps : steps.slice(1);
  if (typeof atStep === "number") return free.find(({ step }) => step === atStep);
  if (site !== undefined) return free.find((step) => step.site === site);
  return isRoot ? free[0] : free.find(({ kind }) => kind === "model");
}
