import { AsyncLocalStorage } from "node:async_hooks";
import type { Span } from "@opentelemetry/api";
import { shieldOwnTrafficWith } from "../../exporters/stores/own-traffic.js";
import type { OpenCall } from "./open-call.js";
import type { Run } from "./run.js";

/** Where in a run some code is executing. */
export interface Scope {
  run: Run;
  site?: string;
  /** The tool whose body this is. */
  tool?: OpenCall;
  /** The span that gathers the calls made here, and the tool that it was opened in. */
  group?: { span: Span; tool: OpenCall | undefined };
}

/** A tool that began inside a group is the nearer parent of its own calls. */
export function parentSpanOf({ tool, group }: Scope): Span | undefined {
  return group && group.tool === tool ? group.span : tool?.recording?.span;
}

interface SharedState {
  /** Holds `null` for code that belongs to no run even though the whole process is one. */
  scopes: AsyncLocalStorage<Scope | null>;
  processScope?: Scope;
  looseScope?: () => Scope | undefined;
  installed: Set<string>;
}

// On a global symbol, because the command line and the app may each load their own copy of the package.
const KEY = Symbol.for("rewind-otel.state.v1");
const holder = globalThis as { [KEY]?: SharedState };
holder[KEY] ??= { scopes: new AsyncLocalStorage(), installed: new Set() };
const state = holder[KEY];

export function currentScope(): Scope | undefined {
  const scope = state.scopes.getStore();
  return scope === null ? undefined : (scope ?? state.processScope);
}

/** Where a call belongs: in the current run or, outside any, with the instrumentation if one is enabled. */
export function scopeForCall(): Scope | undefined {
  return state.scopes.getStore() === null ? undefined : (currentScope() ?? outsideScope());
}

/** The instrumentation's, if one is enabled. */
export function outsideScope(): Scope | undefined {
  return state.looseScope?.();
}

export function setLooseScope(find: SharedState["looseScope"]): void {
  state.looseScope = find;
}

export function processScope(): Scope | undefined {
  return state.processScope;
}

export function isReplayProcess(): boolean {
  return state.processScope?.run.player !== undefined;
}

export function inScope<T>(scope: Scope, work: () => T): T {
  return state.scopes.run(scope, work);
}

export function outsideRuns<T>(work: () => T): T {
  return state.scopes.run(null, work);
}

shieldOwnTrafficWith(outsideRuns);

/** Makes all code that is in no other run part of this one. */
export function setProcessRun(run: Run | undefined): void {
  state.processScope = run && { run };
}

/** Wrappers are permanent, since clients keep the function that they first saw: so each is installed only once. */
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
