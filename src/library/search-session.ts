import { RewindError } from "../base/errors.js";
import type { Goal } from "../explore/goals.js";
import { goalScorer, type Scorer } from "../explore/scorers/scorer.js";
import { checkActions } from "../explore/search/actions.js";
import type { SearchHost } from "../explore/search/fork-rollout.js";
import { openSearch } from "../explore/search/resume.js";
import { type SearchRequest, search } from "../explore/search/search.js";
import type { SearchFile } from "../explore/search/search-file.js";
import { type SearchTuning, searchStepOf } from "../explore/search/search-settings.js";
import type { StrategyName } from "../explore/search/strategies.js";
import type { Session } from "../session/session.js";
import { agentFor, forkRequestOf, type GoLiveOptions } from "./fork-session.js";
import { judgeCalls } from "./judge-call.js";
import { modelSource } from "./presets/model-source.js";
import { providerOfClient } from "./presets/provider-client.js";
import type { ReplayHost } from "./replay.js";

export interface SearchOptions<Harness, Result = unknown>
  extends GoLiveOptions<Harness>,
    SearchTuning,
    Pick<SearchRequest, "actions" | "signal" | "onProgress"> {
  atStep?: number;
  site?: string;
  score?: Scorer<Result>;
  /** Scores 1 or 0. With `score` too, that scores the rollouts which meet the goal. */
  goal?: Goal;
  /** Default: `ucb`. */
  strategy?: StrategyName;
  /** The id of a search to go on with. Its rollouts count against the budget, and none is run again. */
  resume?: string;
}

export async function searchSession(
  session: Session,
  options: SearchOptions<unknown, never>,
  host: ReplayHost,
): Promise<SearchFile> {
  const { atStep, site, actions, goal, harness, resume } = options;
  const given = options.score as Scorer | undefined;
  const score = goal ? goalScorer(goal, given) : given;
  if (typeof score !== "function") throw new RewindError("BAD_INPUT", "A search needs a score function, or a goal.");
  const saved = resume === undefined ? undefined : await openSearch(host.store, resume);
  const choice = { step: atStep ?? (site === undefined ? saved?.parent.step : undefined), site };
  const step = searchStepOf(session, choice, typeof actions === "function" ? [] : checkActions(actions));
  const setup = {
    goals: typeof goal === "object" ? goal : null,
    scorer: given !== undefined || typeof goal === "function" ? "a function" : null,
    runsAgent: harness !== undefined,
  };
  return search(session, step, { ...options, score, setup, saved }, rolloutHost(options, host));
}

export function rolloutHost(options: GoLiveOptions<unknown>, host: ReplayHost): SearchHost {
  const { client } = options;
  const models = client ? modelSource(providerOfClient(client) ?? "openai", { client }) : host.models;
  return {
    request: forkRequestOf(host),
    agentFor: (edits) => agentFor(options, edits, host),
    ask: judgeCalls({ ...host, models }),
  };
}
