import { isDeepStrictEqual } from "node:util";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { Budget } from "../budget.js";
import { cannotResume, storedForm } from "../resuming.js";
import { costWithJudges, openChild, type RolloutContext } from "../rollouts.js";
import { stepsToBuildOn } from "./fork-rollout.js";
import { isCounted } from "./run-rollouts.js";
import type { Action, SearchFile } from "./search-file.js";
import type { Candidate, Tree } from "./tree.js";

/** The id stays as it is, since nodes name actions by it. */
export function storedAction({ id, ...action }: Action, redactor: Redactor): Action {
  return { id, ...storedForm(action, redactor) };
}

/** Puts a saved search's rollouts back in the tree and the budget, without running any. */
export async function restore(saved: SearchFile, tree: Tree, budget: Budget, context: RolloutContext): Promise<void> {
  const meaningOf = ({ id, overrides = {}, atStep, site }: Action) => ({ id, overrides, atStep, site });
  const wasOffered = (action: Action) => {
    const now = meaningOf(storedAction(action, context.redactor));
    return saved.actions.some((before) => isDeepStrictEqual(meaningOf(before), now));
  };
  for (const node of saved.nodes) {
    let candidate: Candidate | undefined = tree.root;
    for (const id of node.actions) {
      candidate = (await tree.childrenOf(candidate)).find(({ path }) => path.at(-1)?.id === id);
      if (!candidate?.path.every(wasOffered)) {
        throw cannotResume("search", saved.id, `its action "${id}" has changed, or can no longer be reached`);
      }
    }
    const child = node.sessionId === null ? undefined : await openChild(context.host.request, node.sessionId);
    if (node.status === "running") {
      const cost = child && (await costWithJudges(context.host, child, node.judgeSessionIds));
      Object.assign(node, { status: "interrupted", sessionId: child?.id ?? null }, cost);
    }
    tree.begin(candidate, node);
    tree.end(candidate, node, child && stepsToBuildOn(node.status, child));
    // A call that never ended gave no token counts, which says nothing of the calls to come.
    const isCutOff = node.status === "interrupted" || (node.status !== "scored" && Boolean(node.callsWithoutUsage));
    if (isCounted(node)) budget.count(node, { isCutOff });
  }
}
