/** The variables that make a child part of this process's run. */
import { agentProcess } from "../../engine/port.js";
import {
  CHANNEL_VARIABLE,
  INSIDE_TOOL,
  LINEAGE_VARIABLE,
  PYTHON_VARIABLE,
  STEP_VARIABLE,
  withPreload,
} from "./variables.js";

export const STAYS_OUT: NodeJS.ProcessEnv = { [CHANNEL_VARIABLE]: "" };

// Counted apart, because replay starts neither a tool's children nor commands.
const started = { inside: 0, outside: 0 };
let inherited: NodeJS.ProcessEnv = {};

/** Call it before the agent runs, since the agent may empty its environment. */
export function rememberRunVariables(): void {
  const names = ["REWIND_MODE", "REWIND_SESSION", CHANNEL_VARIABLE, STEP_VARIABLE, PYTHON_VARIABLE];
  inherited = Object.fromEntries(names.map((name) => [name, process.env[name]]));
}

export function nextLineage(isInside: boolean): string {
  return `${agentProcess()?.lineage ?? ""}/${isInside ? `${INSIDE_TOOL}${started.inside++}` : started.outside++}`;
}

/** `nodeOptions` are those that the child would have had, and `step` is the process step that it is, if any. */
export function joiningVariables(lineage: string, nodeOptions = "", step?: object): NodeJS.ProcessEnv {
  return {
    ...inherited,
    ...(step && { [STEP_VARIABLE]: JSON.stringify(step) }),
    NODE_OPTIONS: withPreload(nodeOptions),
    [LINEAGE_VARIABLE]: lineage,
  };
}
