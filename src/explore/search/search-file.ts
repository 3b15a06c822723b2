import type { Store } from "../../../exporters/stores/store.js";
import { RewindError } from "../../base/errors.js";
import { isObject, parseJson } from "../../base/json.js";
import type { BudgetLimits, BudgetStop, Cost } from "../budget.js";
import type { Edits } from "../edits.js";
import type { Interval } from "../interval.js";

export const SEARCH_VERSION = 1;
const FOLDER = "searches";

/** One thing to try. */
export interface Action {
  id: string;
  /** Default: the id. */
  label?: string;
  /** With none, the step is simply asked again. */
  overrides?: Edits;
  /** How promising it is beside the others, as a weight above 0. Default: 1. */
  prior?: number;
  /** A step of the parent node's session, or `next` for the model step after the parent node's own. */
  atStep?: number | "next";
  /** The first step at this site, from the parent node's step on. */
  site?: string;
}

/** `unknown` stopped at a tool miss. Only `scored` and `failed` are evidence about the actions. */
export type NodeStatus = "running" | "scored" | "failed" | "unknown" | "interrupted";

/** One rollout: one fork and one score. Its cost includes the judge's. */
export interface SearchNode extends Cost {
  /** Its place in `nodes`. */
  id: number;
  /** A node with all of these actions but the last. Null at depth 1. */
  parent: number | null;
  /** The ids of the actions, in the order they were stacked. */
  actions: string[];
  label: string;
  depth: number;
  /** The session that was forked, and where. */
  forkedFrom: { id: string; step: number };
  /** The child. Null when the fork left none. */
  sessionId: string | null;
  status: NodeStatus;
  score: number | null;
  /** The scorer's own words. */
  reason: string | null;
  error: string | null;
  /** The start of the last model answer. */
  preview: string;
  /** The sessions that hold the judge's calls. */
  judgeSessionIds: string[];
}

/** All the rollouts of one stack of actions. */
export interface Ranked {
  actions: string[];
  label: string;
  /** Scored and failed rollouts. A failed one counts as the lowest score. */
  samples: number;
  failed: number;
  unknown: number;
  /** The mean, and its 95% interval. Null with no samples. */
  score: number | null;
  interval: Interval | null;
  tokensSpent: number;
  /** The child with the highest score. */
  sessionId: string | null;
}

export type SearchStop = BudgetStop | "stop-score" | "exhausted" | "interrupted" | "error";

export interface SearchDiagnostic {
  code: "weak-evidence" | "no-success" | "tool-miss" | "failed-rollouts" | "untried" | "over-budget" | "no-usage";
  message: string;
}

/** `<store>/searches/<id>.json`. Its texts are redacted by the session's rules. */
export interface SearchFile extends Cost {
  version: typeof SEARCH_VERSION;
  id: string;
  createdAt: string;
  parent: { id: string; step: number };
  strategy: string;
  seed: number;
  budget: BudgetLimits & { maxDepth: number; stopScore?: number; beamWidth?: number; exploration?: number };
  /** What scores depend on beside the actions, which a resumed search must share. Never run or loaded. */
  setup: Record<string, unknown>;
  /** Every action that was offered. */
  actions: Action[];
  /** Null while it runs, and after its process was killed. */
  stoppedReason: SearchStop | null;
  /** The first of `ranking`, if any rollout was scored. */
  best: (Ranked & { score: number; sessionId: string }) | null;
  /** Best first. */
  ranking: Ranked[];
  nodes: SearchNode[];
  diagnostics: SearchDiagnostic[];
}

export async function saveSearch(store: Store, search: SearchFile): Promise<void> {
  await store.documents.write(`${FOLDER}/${search.id}.json`, `${JSON.stringify(search, null, 2)}\n`);
}

/** The ids of a store's searches, oldest first. */
export async function listSearches(store: Store): Promise<string[]> {
  const names = await store.documents.list(FOLDER);
  return names.map((name) => name.slice(FOLDER.length + 1, -".json".length));
}

/** Nothing if there is no such search. Throws for a file that is damaged or too new. */
export async function readSearch(store: Store, id: string): Promise<SearchFile | undefined> {
  const text = await store.documents.read(`${FOLDER}/${id}.json`);
  if (text === undefined) return undefined;
  const file = parseJson(text.replace(/^\uFEFF/, ""));
  if (isObject(file) && typeof file.version === "number" && file.version > SEARCH_VERSION) {
    throw new RewindError("NEWER_FORMAT", `The search "${id}" was saved in a newer format (${file.version}).`, {
      next: "Update rewind-otel.",
    });
  }
  if (isSearchFile(file)) return { ...file, id };
  throw new RewindError("BAD_INPUT", `${FOLDER}/${id}.json in ${store.location} is not a whole search file.`, {
    next: "Start a new search. The rollouts of this one are still in the store.",
  });
}

function isSearchFile(file: unknown): file is SearchFile {
  if (!isObject(file) || file.version !== SEARCH_VERSION) return false;
  const isListOf = (list: unknown, test: (item: Record<string, unknown>) => boolean) =>
    Array.isArray(list) && list.every((item) => isObject(item) && test(item));
  const hasActions = (item: Record<string, unknown>) => Array.isArray(item.actions) && typeof item.label === "string";
  const isNumberOrNull = (value: unknown) => value === null || typeof value === "number";
  const isNode = (node: Record<string, unknown>) =>
    hasActions(node) &&
    isObject(node.forkedFrom) &&
    typeof node.tokensSpent === "number" &&
    [node.score, node.costUsd].every(isNumberOrNull);
  return (
    [file.parent, file.budget, file.setup].every(isObject) &&
    isListOf(file.actions, ({ id }) => typeof id === "string") &&
    isListOf(file.nodes, isNode) &&
    isListOf(file.ranking, hasActions) &&
    isListOf(file.diagnostics, ({ message }) => typeof message === "string")
  );
}
