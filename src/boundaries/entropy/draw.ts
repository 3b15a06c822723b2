import type { EntropyLog } from "../../engine/entropy/entropy.js";
import { currentScope, type Scope } from "../../engine/scope.js";
import type { DrawApi } from "../../session/draws.js";
import type { DrawValue } from "../../session/journal.js";
import { type Caller, callerOf, type Wrapper } from "./call-site.js";

let makingId = false;

export interface AmbientCall {
  entropy: EntropyLog;
  scope: Scope;
  caller: Caller;
}

/** Set when a call of `wrapper` belongs to a run that controls its surroundings. */
export function ambientCall(wrapper: Wrapper): AmbientCall | undefined {
  const scope = makingId ? undefined : currentScope();
  const entropy = scope?.run.entropy;
  const caller = entropy && callerOf(wrapper);
  return scope && entropy && caller && { entropy, scope, caller };
}

/** What the caller of `wrapper` gets in place of `live`. */
export function draw<Value extends DrawValue>(api: DrawApi, wrapper: Wrapper, live: Value): Value {
  const call = ambientCall(wrapper);
  return call ? call.entropy.draw(api, call.caller, call.scope, live) : live;
}

/**
 * Wraps an id library's function, so that the id is the draw and not the bytes behind it. Those come from a pool that
 * all callers share, so one more id anywhere would shift all the rest.
 */
export function drawingIds<Args extends unknown[], Id>(makeId: (...args: Args) => Id): (...args: Args) => Id {
  return function drawId(...args) {
    const outer = makingId;
    makingId = true;
    let id: Id;
    try {
      id = makeId(...args);
    } finally {
      makingId = outer;
    }
    return typeof id === "string" ? draw("id", drawId, id) : id;
  };
}
