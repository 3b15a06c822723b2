import { currentPort, type Port } from "../../engine/port.js";
import type { DrawApi } from "../../session/draws.js";
import type { DrawValue } from "../../session/journal.js";
import type { StackTop } from "../stack.js";
import { type Caller, callerOf } from "./call-site.js";

let makingId = false;

export interface EntropyCall {
  port: Port;
  caller: Caller;
}

/** Set when the current call of `wrapper` comes from the agent, in a run that keeps clocks and random values. */
export function entropyCall(wrapper: StackTop): EntropyCall | undefined {
  const port = makingId ? undefined : currentPort();
  const caller = port?.keepsEntropy ? callerOf(wrapper) : undefined;
  return port && caller && { port, caller };
}

/** What the caller of `wrapper` gets in place of `live`. */
export function draw<Value extends DrawValue>(api: DrawApi, wrapper: StackTop, live: Value): Value {
  const call = entropyCall(wrapper);
  return call ? call.port.draw(api, call.caller, live) : live;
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
