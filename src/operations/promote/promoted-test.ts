import type { IgnoreRules } from "../../engine/matching/ignore.js";
import type { Goals } from "../../explore/goals.js";

/** What a promoted test's file says. Only this chooses what runs: a command stored in the session never does. */
export interface PromotedTest {
  /** The session's folder, from the test file's. */
  session: string;
  /** Where the agent runs, from the test file's folder. The paths below start there. */
  cwd: string;
  command?: string[];
  /** `MODULE#EXPORT`, in place of `command`. */
  handler?: string;
  proxy?: boolean;
  ignore?: IgnoreRules;
  allowHosts?: string[];
  goals?: Goals;
  /** A module that must score the run 1. */
  scorer?: string;
  /** The first step that the goals and the scorer judge. Default: 0. */
  fromStep?: number;
  /** Default: 0. */
  exitCode?: number;
}
