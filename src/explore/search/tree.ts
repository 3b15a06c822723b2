/** The state of a search: a tree of candidates, each a stack of actions with its rollouts. */

import { isDeepStrictEqual } from "node:util";
import type { Step } from "../../session/step.js";
import { FREE } from "../budget.js";
import { canShareStep, changesNothing } from "./actions.js";
import type { Random } from "./random.js";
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

export type Placement = { base: ForkableSession; step: number };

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

/** The actions that may follow a candidate. `base` is its first child session. */
export type ActionsAfter = (candidate: Candidate, base: ForkableSession) => Promise<readonly Action[]>;

/** `SearchTuning` describes the last two. */
export type StrategySettings = { maxRollouts: number; beamWidth?: number; exploration?: number };

/** Picks the open candidate for the next rollout. If it gives none, the search waits for running ones, or ends. */
export type Strategy = (tree: Tree, random: Random, settings: StrategySettings) => Promise<Candidate | undefined>;

/** The whole state of a search. Strategies keep no state of their own, so a resumed search needs only its nodes. */
export class Tree {
  readonly root = new Candidate();
  readonly nodes: SearchNode[] = [];
  /** Every candidate that has had a rollout, by key. */
  readonly tried = new Map<string, Candidate>();
  private lowest = Number.POSITIVE_INFINITY;
  highest = Number.NEGATIVE_INFINITY;

  constructor(
    searched: ForkableSession,
    private readonly actionsAfter: ActionsAfter,
    readonly maxDepth: number,
  ) {
    this.root.bases.push(searched);
  }

  /** 0 to 1, unless a scorer has left that range. */
  get range(): [low: number, high: number] {
    return this.lowest >= 0 && this.highest <= 1 ? [0, 1] : [this.lowest, this.highest];
  }

  /** A candidate's scores on a scale of 0 to 1, added up. A failed rollout adds 0. */
  totalScore({ scores }: Candidate): number {
    const [low, high] = this.range;
    return scores.reduce((total, score) => total + (high > low ? (score - low) / (high - low) : 0.5), 0);
  }

  mean(candidate: Candidate): number {
    return candidate.samples > 0 ? this.totalScore(candidate) / candidate.samples : 0;
  }

  /** Whether another rollout of it can start now. */
  isOpen(candidate: Candidate): boolean {
    const isDuplicate = (this.tried.get(candidate.key) ?? candidate) !== candidate;
    return !isDuplicate && !candidate.isHopeless && candidate.placement() !== undefined;
  }

  /** A candidate has no children until one of its rollouts has left a session to fork. */
  async childrenOf(candidate: Candidate): Promise<Candidate[]> {
    const [base] = candidate.bases;
    if (!base || candidate.path.length >= this.maxDepth) return [];
    const stack = (action: Action) => candidate.stacked(action) ?? [];
    candidate.children ??= (await this.actionsAfter(candidate, base)).flatMap(stack);
    return candidate.children;
  }

  newNode(candidate: Candidate, { base, step }: Placement): SearchNode {
    return {
      id: this.nodes.length,
      parent:
        (base.node && candidate.anchor === candidate.parent ? base : candidate.parent?.bases[0])?.node?.id ?? null,
      actions: candidate.path.map(({ id }) => id),
      label: candidate.label,
      depth: candidate.path.length,
      forkedFrom: { id: base.sessionId, step },
      sessionId: null,
      status: "running",
      score: null,
      reason: null,
      error: null,
      preview: "",
      judgeSessionIds: [],
      ...FREE,
    };
  }

  begin(candidate: Candidate, node: SearchNode): void {
    this.nodes.push(node);
    this.tried.set(candidate.key, candidate);
    candidate.nodes.push(node);
    candidate.running++;
  }

  /** Records a node's outcome. `steps` is given if its session can be forked in turn. */
  end(candidate: Candidate, node: SearchNode, steps: ForkableSession["steps"] | undefined): void {
    const { status, score, sessionId } = node;
    candidate.running--;
    if (status === "failed" || status === "unknown") candidate[status]++;
    if (steps && sessionId) candidate.bases.push({ sessionId, node, steps });
    if (score === null) return;
    candidate.scores.push(score);
    this.lowest = Math.min(this.lowest, score);
    this.highest = Math.max(this.highest, score);
  }
}
