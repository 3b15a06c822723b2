import { FREE } from "../budget.js";
import { Candidate, type ForkableSession, type Placement } from "./candidate.js";
import type { Random } from "./random.js";
import type { Action, SearchNode } from "./search-file.js";

/** The actions that may follow a candidate. `base` is its first child session. */
export type ActionsAfter = (candidate: Candidate, base: ForkableSession) => Promise<readonly Action[]>;

export interface StrategySettings {
  maxRollouts: number;
  /** How many candidates `beam` builds on. Default: 3. */
  beamWidth?: number;
  /** How much the tree searches favour what they have tried little, as a multiple of their default. */
  exploration?: number;
}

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
