import type { RedactionRules } from "../../exporters/redaction/rules.js";
import type { Drift } from "../engine/drift.js";
import type { ForkSettings } from "../engine/fork/settings.js";
import type { Exit } from "../session/facts.js";
import type { Session } from "../session/session.js";
import type { NewSession } from "./new-session.js";

/** What a door needs to run an agent as a fork. It writes the child's tracks, and leaves the seal to its caller. */
export interface ForkLaunch {
  parent: Session;
  child: NewSession;
  settings: ForkSettings;
  rules: RedactionRules;
}

export interface AgentRun {
  /** The parent's step at which the run left it, if it did. */
  forkedAt?: number;
  /** What stopped the run. */
  drift?: Drift;
  exit: Exit;
  interrupted?: boolean;
  /** What a function returned, or a command's stdout if it was captured. */
  result?: unknown;
  thrown?: { error: unknown };
}

/** Steps left unused matter only before the fork: with no step chosen they are the fork, and else it was never reached. */
export function afterLeftOvers(run: AgentRun, leftOver: Drift | undefined, { at }: ForkSettings): AgentRun {
  if (run.drift || run.forkedAt !== undefined || !leftOver) return run;
  return at === undefined ? { ...run, forkedAt: leftOver.step } : { ...run, drift: leftOver };
}
