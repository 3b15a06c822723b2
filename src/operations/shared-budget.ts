import fs from "node:fs";
import pLimit from "p-limit";
import { readSessionFolder } from "../../exporters/stores/session-folder.js";
import type { Store } from "../../exporters/stores/store.js";
import { RewindError } from "../base/errors.js";
import { openSession } from "../catalog/locate.js";
import { BLAMES } from "../explore/blame/blame-file.js";
import { addCosts, type Cost, costOfSteps, FREE } from "../explore/budget.js";
import { EXPERIMENTS } from "../explore/experiment/experiment-file.js";
import { SEARCHES } from "../explore/search/search-file.js";
import { hasFinalUsage, priceOf, roundUsd } from "../inspect/cost.js";
import { APIS } from "../providers/registry.js";
import { readSession } from "../session/session.js";
import type { Step } from "../session/step.js";
import { readResponse } from "../session/step-content.js";
import { isModelCall } from "../session/step-kinds.js";
import type { SpendingLimits } from "./inputs.js";

/** About twice as many tokens as English takes. */
const CHARS_PER_TOKEN = 2;
const RESUMABLE: Record<string, { open(store: Store, selector: string): Promise<Cost> }> = {
  search: SEARCHES,
  blame: BLAMES,
  experiment: EXPERIMENTS,
};

/**
 * One budget for many operations, as a server needs. They run one at a time, so each can be given all that is left. Each
 * is charged for the sessions that it made, and not for what it reports, so one that fails or is stopped pays too.
 */
export class SharedBudget {
  private spent: Cost = FREE;
  private readonly oneAtATime = pLimit(1);

  constructor(readonly limits: SpendingLimits) {}

  /** No dollars are left once a call had no known price. */
  get left(): SpendingLimits {
    const { maxTokens, maxUsd } = this.limits;
    const { tokensSpent, costUsd } = this.spent;
    return {
      maxTokens: maxTokens && Math.max(0, maxTokens - tokensSpent),
      maxUsd: maxUsd && Math.max(0, roundUsd(maxUsd - (costUsd ?? maxUsd))),
    };
  }

  /** `work` must keep within `left`, and make its sessions in the store that it is given. */
  spend<T>(store: Store, work: (store: Store, left: SpendingLimits) => Promise<T>): Promise<T> {
    return this.oneAtATime(async () => {
      this.assertNotSpent();
      const folders = new Map<string, string>();
      const create = (id: string) => folders.set(id, store.create(id)).get(id);
      try {
        return await work(Object.assign(Object.create(store), { create }), this.left);
      } finally {
        for (const [id, folder] of folders) {
          const unreadable = { tokensSpent: Number.POSITIVE_INFINITY, costUsd: null };
          this.spent = addCosts(this.spent, await chargeFor(id, folder, store).catch(() => unreadable));
        }
      }
    });
  }

  private assertNotSpent(): void {
    if (!Object.values(this.left).includes(0)) return;
    const isUnknown = this.left.maxUsd === 0 && this.spent.costUsd === null;
    const why = isUnknown ? "The cost of a call is not known, so the budget cannot be kept." : "The budget is spent.";
    throw new RewindError("LIMIT_EXCEEDED", why, { next: "Only the user can give another, by a restart." });
  }
}

/** What the saved job that an operation would resume has spent so far. */
export async function spentBySaved(operation: string, selector: string | undefined, store: Store): Promise<Cost> {
  return (selector !== undefined && (await RESUMABLE[operation]?.open(store, selector))) || FREE;
}

/** For a remote store, the folder is a spool that goes once it is uploaded. A fork that paid nothing may leave no session. */
async function chargeFor(id: string, folder: string, store: Store): Promise<Cost> {
  const files = fs.existsSync(folder) ? readSessionFolder(folder, id) : await store.read(id);
  if (!files) return FREE;
  const { steps, facts } = readSession(files, APIS);
  const calls = steps.filter((step) => isModelCall(step) && step.provenance !== "recorded");
  // An agent that is killed stores nothing of the call that it was waiting for, and the provider bills it all the same.
  const parent = facts.interrupted && facts.parent && (await openSession(facts.parent.id, store));
  const recorded = (parent ? parent.steps : [])
    .filter(isModelCall)
    .map((step) => costOfCall({ ...step, provenance: "live" }));
  const [largest = FREE] = (await Promise.all(recorded)).sort((a, b) => b.tokensSpent - a.tokensSpent);
  return (await Promise.all(calls.map(costOfCall))).reduce(addCosts, largest);
}

/** A call that reported no usage is estimated from its text. */
async function costOfCall(step: Step): Promise<Cost> {
  const measured = await costOfSteps([step]);
  if (hasFinalUsage(step) || !measured.callsWithoutUsage) return measured;
  const tokensIn = (text = "") => Math.ceil(text.length / CHARS_PER_TOKEN);
  const inputTokens = step.usage.inputTokens ?? tokensIn(step.payload?.requestBody().data);
  const outputTokens = tokensIn(JSON.stringify(readResponse(step)?.messages));
  const costUsd = await priceOf(step, { inputTokens, outputTokens }, Date.now());
  return { tokensSpent: inputTokens + outputTokens, costUsd };
}
