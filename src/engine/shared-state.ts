/** The state that all copies of the package in one process share: the command line and the app may each load their own. */
import { AsyncLocalStorage } from "node:async_hooks";
import { exemptOwnRequestsWith } from "../../exporters/stores/own-requests.js";
import { ConfigurationError } from "../base/errors.js";
import { orNothing } from "../base/or-nothing.js";
import type { CallScope } from "./call-scope.js";

/** Raise this when `SharedState`, `Run` or `Port` changes, since one copy's boundaries call another copy's runs. */
const VERSION = 6;
const KEY = Symbol.for("rewind-otel.state");
/** Version 1 kept its state here, and checked no version. */
const VERSION_1_KEY = Symbol.for("rewind-otel.state.v1");

/** This process, when the whole of it is being recorded or replayed. */
export interface AgentProcess {
  /** The folder in which the run began. */
  root: string;
  /** Its place in the tree of the agent's processes. Empty for the first. */
  lineage: string;
  /** Whether a tool started it, or started one of its ancestors. */
  insideTool: boolean;
  /** Names that all the processes of the run can see. `claim` is true for the first process that asks. */
  claim(name: string): boolean;
  isClaimed(name: string): boolean;
  release(name: string): void;
  /** Values that all the processes of the run can read. */
  share(name: string, value: string): void;
  shared(name: string): string | undefined;
  /** Says that replay must start the process with this lineage again, and so cannot serve it as a command. */
  mustRunAgain(lineage: string): void;
  /** False for a Node child that may yet turn out to be a command. */
  willRunAgain(): boolean;
  /** The variables to add for a live command, so that its own model calls are recorded inside its step. */
  variablesInside(
    step: { track: string; seq: number },
    child: { env: NodeJS.ProcessEnv; cwd: string; words: readonly string[] },
  ): NodeJS.ProcessEnv;
  /** Stops recording this process, and marks what it has recorded as not expected on replay. */
  leaveRun(): void;
}

interface SharedState {
  /** Every version must keep these two members. */
  version: number;
  refuse(otherVersion: number): never;
  /** Holds `null` for code that belongs to no run even though the whole process is one. */
  scopes: AsyncLocalStorage<CallScope | null>;
  processScope?: CallScope;
  process?: AgentProcess;
  instrumentationScope?: () => CallScope | undefined;
  /** What boundaries keep for a run or a process, by the boundary's name. */
  boundaryState: WeakMap<object, Map<string, unknown>>;
  installed: Set<string>;
  /** See `Facts.startUp`. */
  startUp: Map<string, string>;
  /** What is left to do before the next run begins. */
  beforeRun: Set<() => void>;
}

const globals = globalThis as { [KEY]?: SharedState; [VERSION_1_KEY]?: unknown };
export const state = globals[KEY] ?? createState();
if (state.version !== VERSION) state.refuse(VERSION);

function createState(): SharedState {
  if (globals[VERSION_1_KEY]) throw conflictWith(1);
  // Version 1 assigns to its key as it loads.
  Object.defineProperty(globals, VERSION_1_KEY, { set: () => refuse(1), configurable: true });
  const scopes = new AsyncLocalStorage<CallScope | null>();
  const kept = { boundaryState: new WeakMap(), installed: new Set<string>(), startUp: new Map() };
  globals[KEY] = { version: VERSION, refuse, scopes, ...kept, beforeRun: new Set() };
  return globals[KEY];
}

/** The run is told too, because the app may catch the failed import and go on to run its tools for real. */
function refuse(otherVersion: number): never {
  const error = conflictWith(otherVersion);
  const run = (state.scopes.getStore() ?? state.processScope)?.run;
  if (run?.player) run.stop({ reason: "cannotGoLive", step: run.player.dueStep, message: error.message });
  else run?.warn(error.message);
  throw error;
}

function conflictWith(otherVersion: number): ConfigurationError {
  return new ConfigurationError(
    `Two incompatible copies of rewind-otel are loaded (state versions ${VERSION} and ${otherVersion}), so one would miss the other's calls.`,
    { next: "Install one version in the project, and run that one's command line with npx." },
  );
}

export function inScope<T>(scope: CallScope, work: () => T): T {
  return state.scopes.run(scope, work);
}

/** Nothing that `work` does is recorded, served or blocked. */
export function outsideRuns<T>(work: () => T): T {
  return state.scopes.run(null, work);
}

/** The same, for work that may fail. It then gives nothing. */
export function tryOutsideRuns<T>(work: () => T): T | undefined {
  return orNothing(() => outsideRuns(work));
}

/** Gives a function that runs work in the caller's run, or in none if the caller is in none, from wherever it is called. */
export function keepScope(): <T>(work: () => T) => T {
  const scope = state.scopes.getStore() as CallScope | null;
  return (work) => state.scopes.run(scope, work);
}

exemptOwnRequestsWith(outsideRuns);
