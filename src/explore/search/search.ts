import { isDeepStrictEqual } from "node:util";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules } from "../../../exporters/redaction/rules.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { expectedCostOf } from "../allowance.js";
import { Budget, FREE } from "../budget.js";
import type { LiveOptions } from "../edits.js";
import {
  assertUnchanged,
  childId,
  identityOf,
  runningIn,
  type Setup,
  stateOf,
  storedForm,
  takenError,
} from "../resuming.js";
import { openChild, type RolloutContext, type RolloutHost } from "../rollouts.js";
import type { Scorer } from "../scorers/scorer.js";
import type { Trace } from "../trace.js";
import { checkActions, mergedEdits } from "./actions.js";
import { forkRollout, traceFrom } from "./fork-rollout.js";
import { diagnose, rank } from "./ranking.js";
import { restore, storedAction } from "./resume.js";
import { runRollouts } from "./run-rollouts.js";
import { type Action, SEARCHES, type SearchFile, type SearchNode, type SearchStop } from "./search-file.js";
import { DEFAULT_ROLLOUTS, firstForks, type SearchTuning, settingsOf } from "./search-settings.js";
import { strategyNamed } from "./strategies.js";
import { type ActionsAfter, type Candidate, type Placement, Tree } from "./tree.js";

/** The node that the next actions would follow. At depth 0 it is the searched session. */
export interface ParentNode {
  depth: number;
  /** The ids of the actions so far. */
  actions: string[];
  sessionId: string;
  score: number | null;
  /** Read from the session, so it has no `result`. */
  trace: Trace;
}

export type Actions = readonly Action[] | ((node: ParentNode) => readonly Action[] | Promise<readonly Action[]>);

export interface SearchRequest extends SearchTuning, LiveOptions {
  actions: Actions;
  score: Scorer;
  setup: Setup;
  /** The search to resume. */
  saved?: SearchFile;
  signal?: AbortSignal;
  /** Called when a rollout starts and when it ends, once that is saved. */
  onProgress?(search: SearchFile, node: SearchNode): void;
}

/** Many forks from one step, ranked. Throws only if the search cannot go on, or no fork at all could start. */
export async function search(parent: Session, from: Step, request: SearchRequest, host: RolloutHost) {
  const { saved, signal, score, toolMiss = "error", baseUrl, callTimeout } = request;
  refuseUnreplayable(parent);
  const redactor = new Redactor(mergeRules(parent.facts.rules, host.request.rules));
  const live = { toolMiss, baseUrl, callTimeout };
  const context: RolloutContext = { parent, step: from.step, score, live, host, redactor, signal, told: new Set() };
  const settings = settingsOf(request, saved);
  const strategy = strategyNamed(settings.strategy);
  const { maxDepth, stopScore, beamWidth, exploration, ...limits } = settings.budget;
  const budget = new Budget(limits, DEFAULT_ROLLOUTS, host.request.notify);
  const head = {
    ...identityOf(saved),
    parent: { id: parent.id, step: from.step },
    ...settings,
    setup: storedForm({ ...request.setup, toolMiss, ownBaseUrl: baseUrl !== undefined }, redactor),
    actions: [...(saved?.actions ?? [])],
  };
  const fixedOf = (one: typeof head | SearchFile) => ({ session: one.parent.id, step: one.parent.step, ...one.setup });
  if (saved) assertUnchanged("search", saved.id, fixedOf(saved), fixedOf(head));
  if (saved && stateOf(saved) === "running") throw takenError("search", saved.id);

  const searched = { sessionId: parent.id, steps: parent.steps.slice(from.step) };
  const tree = new Tree(searched, actionSource(request.actions, context, head.actions), maxDepth);
  const firstActions = (await tree.childrenOf(tree.root)).flatMap(({ path }) => path);
  firstForks(parent, from, firstActions, live, maxDepth);
  if (saved) await restore(saved, tree, budget, context);

  const write = SEARCHES.saver(host.request.store);
  const save = (stoppedReason: SearchStop | null) => {
    const ranking = rank(tree);
    const [first] = ranking;
    const best = first && first.samples > first.failed ? (first as SearchFile["best"]) : null;
    const results = { ...budget.spent, best, diagnostics: diagnose(tree, ranking, budget), ranking };
    const state = { stoppedReason, runningIn: runningIn(stoppedReason) };
    return write({ version: 1, ...head, ...state, ...results, nodes: tree.nodes.map((node) => ({ ...node })) });
  };
  const sessionIdOf = (node: number) => childId(head.id, node);
  const rollout = forkRollout.bind(undefined, context);
  // A deeper rollout goes on from a child, and what that child cost is known.
  const expectedCost = async ({ together }: Candidate, { base, step }: Placement) =>
    budget.limitsSpending && base.sessionId === parent.id
      ? expectedCostOf(parent, step, mergedEdits(together), host.runner.withoutAgent)
      : FREE;
  const onChange = async ({ ...node }: SearchNode) => {
    const file = await save(null);
    request.onProgress?.(file, node);
  };
  const tuning = { strategy, seed: settings.seed, stopScore, beamWidth, exploration };
  try {
    return await save(
      await runRollouts({ ...tuning, tree, budget, signal, sessionIdOf, rollout, expectedCost, onChange }),
    );
  } catch (error) {
    // If this fails too, the first error says why.
    await save("error").catch(() => {});
    throw error;
  }
}

/** Asks for each node's actions, and lists them in `offered` for the file. */
function actionSource(actions: Actions, context: RolloutContext, offered: Action[]): ActionsAfter {
  return async ({ path }, { sessionId, node }) => {
    const parentNode = async (): Promise<ParentNode> => ({
      depth: path.length,
      actions: path.map(({ id }) => id),
      sessionId,
      score: node?.score ?? null,
      trace: traceFrom(context, (node && (await openChild(context.host.request, sessionId))) ?? context.parent),
    });
    const checked = checkActions(typeof actions === "function" ? await actions(await parentNode()) : actions);
    const stored = checked.map((action) => storedAction(action, context.redactor));
    offered.push(...stored.filter((action) => !offered.some((other) => isDeepStrictEqual(other, action))));
    return checked;
  };
}
