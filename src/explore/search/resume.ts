import { isDeepStrictEqual } from "node:util";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { Store } from "../../../exporters/stores/store.js";
import { RewindError } from "../../base/errors.js";
import { candidateList } from "../../base/near-names.js";
import { assertInput } from "../assertions.js";
import type { Budget } from "../budget.js";
import { costOfNode, openChild, type RolloutContext, stepsToBuildOn } from "./fork-rollout.js";
import { isCounted } from "./run-rollouts.js";
import { type Action, SEARCHES, type SearchFile } from "./search-file.js";
import type { Candidate, Tree } from "./tree.js";

/** By its id, a unique prefix of it, or `latest`. */
export async function openSearch(store: Store, selector: string): Promise<SearchFile> {
  const ids = await SEARCHES.list(store);
  const named = ids.includes(selector) ? [selector] : ids.filter((id) => id.startsWith(selector));
  const [id, ...others] = selector === "latest" ? ids.slice(-1) : named;
  if (others.length > 0)
    throw new RewindError("AMBIGUOUS", `"${selector}" begins several searches:${candidateList(named)}`);
  const known = ids.length > 0 ? ` Its searches are:${candidateList(ids.toReversed())}` : "";
  assertInput(id !== undefined, `There is no search "${selector}" in ${store.location}.${known}`);
  return SEARCHES.read(store, id);
}

/** A value as the search file stores it: plain JSON, redacted. */
export function storedForm<T>(value: T, redactor: Redactor): T {
  const plain = (_: string, part: unknown) =>
    typeof part === "function" || typeof part === "bigint" || part instanceof RegExp ? String(part) : part;
  return JSON.parse(redactor.text(JSON.stringify(value, plain)));
}

/** The id stays as it is, since nodes name actions by it. */
export function storedAction({ id, ...action }: Action, redactor: Redactor): Action {
  return { id, ...storedForm(action, redactor) };
}

/** Scores from before and after a change would not measure the same thing. */
export function assertUnchanged(saved: SearchFile, now: Pick<SearchFile, "parent" | "setup">): void {
  const settingsOf = ({ parent, setup }: typeof now) => ({ session: parent.id, step: parent.step, ...setup });
  const before: Record<string, unknown> = settingsOf(saved);
  for (const [name, value] of Object.entries(settingsOf(now))) {
    const change = `its ${name} was ${JSON.stringify(before[name])}, and is now ${JSON.stringify(value)}`;
    if (!isDeepStrictEqual(before[name], value)) throw cannotResume(saved, change);
  }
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
        throw cannotResume(saved, `its action "${id}" has changed, or can no longer be reached`);
      }
    }
    const child = node.sessionId === null ? undefined : await openChild(context.host, node.sessionId);
    if (node.status === "running") {
      const cost = child && (await costOfNode(context.host, node, child));
      Object.assign(node, { status: "interrupted", sessionId: child?.id ?? null }, cost);
    }
    tree.begin(candidate, node);
    tree.end(candidate, node, child && stepsToBuildOn(node.status, child));
    // A call that never ended gave no token counts, which says nothing of the calls to come.
    const isCutOff = node.status === "interrupted" || (node.status !== "scored" && Boolean(node.callsWithoutUsage));
    if (isCounted(node)) budget.count(node, { isCutOff });
  }
}

function cannotResume({ id }: SearchFile, why: string): RewindError {
  const next = "Give what it was started with, or start a new search.";
  return new RewindError("BAD_INPUT", `Cannot resume the search "${id}": ${why}.`, { next });
}
