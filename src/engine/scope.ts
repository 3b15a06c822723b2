/** Finds the run that the calling code belongs to. */
import type { CallScope } from "./call-scope.js";
import type { Run } from "./run.js";
import { outsideRuns, state } from "./shared-state.js";

export { parentSpanOf } from "./call-scope.js";
export { inScope, keepScope, outsideRuns, tryOutsideRuns } from "./shared-state.js";

export interface Scope extends CallScope {
  run: Run;
}

export function currentScope(): Scope | undefined {
  const scope = state.scopes.getStore();
  return scope === null ? undefined : ((scope ?? state.processScope) as Scope | undefined);
}

/** Where a call belongs: in the current run or, outside any, with `RewindInstrumentation` if it is enabled. */
export function scopeForCall(): Scope | undefined {
  return state.scopes.getStore() === null ? undefined : (currentScope() ?? instrumentationScope());
}

/** The scope in which `RewindInstrumentation` records the calls made outside any run, if it is enabled. */
export function instrumentationScope(): Scope | undefined {
  return state.instrumentationScope?.() as Scope | undefined;
}

export function setInstrumentationScope(find: (() => Scope | undefined) | undefined): void {
  state.instrumentationScope = find;
}

export function processScope(): Scope | undefined {
  return state.processScope as Scope | undefined;
}

export function isReplayProcess(): boolean {
  return state.processScope?.run.player !== undefined;
}

/** Makes all code that is in no other run part of this one. */
export function setProcessRun(run: Run | undefined, process = state.process): void {
  state.processScope = run && { run };
  state.process = process;
}

/** Runs `install` once in this process, whichever copy of the package asks. */
export function installOnce(name: string, install: () => void): void {
  if (state.installed.has(name)) return;
  state.installed.add(name);
  try {
    install();
  } catch (error) {
    state.installed.delete(name);
    throw error;
  }
}

export function runPendingHooks(): void {
  for (const work of state.beforeRun) if (state.beforeRun.delete(work)) outsideRuns(work);
}

/** See `Facts.startUp`. */
export function startUpAnswers(): ReadonlyMap<string, string> {
  return state.startUp;
}
