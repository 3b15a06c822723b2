/** The environment through which a process joins the run of the one that started it. */
import { ownPath, ownUrl } from "../../base/own-files.js";

/** Names the folder through which the run's processes talk to the launcher. Empty for a child that is kept out. */
export const CHANNEL_VARIABLE = "REWIND_CHANNEL";
/** A process's place in the tree of the agent's processes, as in `/0/t1`. */
export const LINEAGE_VARIABLE = "REWIND_LINEAGE";
/** The process step that a process runs inside, as JSON. */
export const STEP_VARIABLE = "REWIND_STEP";
/** The Node that a Python process is to start for its engine. Without it, Python is no part of the run. */
export const PYTHON_VARIABLE = "REWIND_PYTHON";
/** Marks, in a lineage, a child that a tool started, or that is a command. */
export const INSIDE_TOOL = "t";

export const PRELOAD_URL = ownUrl("register");
export const PRELOAD_FLAG = `--require=${JSON.stringify(ownPath("register-early"))} --import=${PRELOAD_URL}`;

/** A child's `NODE_OPTIONS`, with the preload first. */
export function withPreload(nodeOptions = ""): string {
  return nodeOptions.startsWith(PRELOAD_FLAG) ? nodeOptions : `${PRELOAD_FLAG} ${nodeOptions}`.trim();
}

/** The names to claim for a process that must run again on replay: its own, and one for each of its ancestors. */
export function runAgainClaims(lineage: string): string[] {
  const parts = lineage.split("/");
  return parts.map((_, depth) => runAgainClaim(parts.slice(0, depth + 1).join("/")));
}

export function runAgainClaim(lineage: string): string {
  return `runs again ${lineage}`;
}
