/** Finds which line of the agent, or which place in a package, asked for a clock reading or a random value. */
import { type CallSite, currentPort, type Port } from "../../engine/port.js";
import type { CodePoint, DrawApi, DrawValue, SourceLine } from "../../session/journal.js";
import { DRIVER, framesAbove, ownerOf, type StackTop } from "../stack.js";
import { isRebuilt, lineExists, lineOf, placeOf } from "./places.js";

export { setProjectRoot } from "./places.js";

const USER_FRAMES = 2;
const POINTS = 2;
/**
 * These always get the real thing. Node's `fetch` draws when live and not on replay; a tracer given recorded values
 * would repeat its span ids; a compiler's draws depend on its cache; and a driver's pool outlives any run.
 */
const TOOLING = /^(node:|@(opentelemetry|grpc|vitest)\/|(rewind-otel|undici|tsx|esbuild|vitest|jest-\w+)$)/;
const INFRASTRUCTURE = new RegExp(`${TOOLING.source}|${DRIVER.source}`);
/** Enough for the code that drew, under a built-in function and a forwarder. */
const SHORT_FRAMES = 3;
/** `promisify` and `crypto.getRandomValues` live here, and only pass their caller's call on. */
const FORWARDERS = ["node:internal/util", "node:crypto"];

/** A call of the agent's, in a run that keeps clocks and random values. `frame` is the one that made it. */
export interface EntropyCall {
  port: Port;
  caller: CallSite;
  frame: NodeJS.CallSite;
}

let makingId = false;

/** Describes the current call of `wrapper`. Nothing when it is not to be recorded, or the agent did not make it. */
export function entropyCall(wrapper: StackTop): EntropyCall | undefined {
  const port = makingId ? undefined : currentPort();
  if (!port?.keepsEntropy) return undefined;
  if (port.hasShortSites) return shortCall(port, wrapper);
  let first: NodeJS.CallSite | undefined;
  const lines: SourceLine[] = [];
  const points: CodePoint[] = [];
  const userFrames: NodeJS.CallSite[] = [];
  // Who is below an event, an `await` or a user's line may depend on timing, so points stop there.
  let takesPoints = true;
  for (const frame of framesAbove(wrapper)) {
    const script = frame.getFileName();
    if (!script || FORWARDERS.includes(script)) continue;
    const owner = ownerOf(script);
    const isInfrastructure = INFRASTRUCTURE.test(owner);
    if (!first && isInfrastructure) return undefined;
    first ??= frame;
    takesPoints &&= !isInfrastructure && !frame.isAsync() && lines.length === 0 && points.length < POINTS;
    if (owner && !takesPoints) continue;
    const place = placeOf(frame, script);
    if ("hash" in place) lines.push(place);
    else if (takesPoints) points.push(place);
    if (!owner && userFrames.push(frame) === USER_FRAMES) break;
  }
  if (!first) return undefined;
  const formerLines = () => userFrames.map((frame) => lineOf(frame, frame.getFileName() ?? ""));
  const packageName = ownerOf(first.getFileName() ?? "");
  return { port, frame: first, caller: { packageName, lines, points, lineExists, isRebuilt, formerLines } };
}

function shortCall(port: Port, wrapper: StackTop): EntropyCall | undefined {
  const isCaller = (frame: NodeJS.CallSite) => !FORWARDERS.includes(frame.getFileName() ?? "node:crypto");
  // The cost of a look at the stack grows with its depth, and one frame is nearly always enough.
  const frame = framesAbove(wrapper, 1).find(isCaller) ?? framesAbove(wrapper, SHORT_FRAMES).find(isCaller);
  const script = frame?.getFileName();
  const packageName = ownerOf(script ?? "");
  if (!frame || !script || INFRASTRUCTURE.test(packageName)) return undefined;
  const place = placeOf(frame, script);
  const places = "hash" in place ? { lines: [place], points: [] } : { lines: [], points: [place] };
  return { port, frame, caller: { packageName, ...places, lineExists, isRebuilt } };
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
    // A turn that was recorded with no hook on the library holds the draws behind its ids.
    const port = currentPort();
    makingId = !(port?.isReplaying && port.hasShortSites);
    let id: Id;
    try {
      id = makeId(...args);
    } finally {
      makingId = outer;
    }
    return typeof id === "string" ? draw("id", drawId, id) : id;
  };
}

/** Fake timers that a test turns on later replace our patches by themselves. Those that are on already are left alone. */
export function isFaked(clock: object): boolean {
  return "clock" in clock || "isMock" in clock || "_isMockFunction" in clock;
}
