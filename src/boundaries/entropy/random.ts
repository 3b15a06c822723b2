import crypto from "node:crypto";
import { real } from "../../engine/port.js";
import { type AnyFunction, type Boundary, type BoundaryHost, callbackOf, intercept } from "../boundary.js";
import { draw, drawingIds, type EntropyCall, entropyCall } from "./call-site.js";
import { drawBytes } from "./random-bytes.js";

/** Recording a draw takes some microseconds, which a simulation that makes millions in one go cannot afford. */
const MAX_BURST = 50_000;
const TOO_MANY = `Over ${MAX_BURST} random values were drawn in one go, and the rest of those values are not kept.`;

/** Gives what the agent is to get, when a function has given `result` for `args`. */
type Redraw = (call: EntropyCall, result: never, args: unknown[]) => unknown;

export const random: Boundary = {
  name: "random",
  level: "run",
  install(host) {
    const isKept = burstCounter(host);
    const realRandom = Math.random;
    const random = (): number => (isKept() ? draw("random", random, realRandom()) : realRandom());
    host.patch(Math, "random", () => random);

    const webCrypto = Object.getPrototypeOf(crypto.webcrypto) as crypto.webcrypto.Crypto;
    const realUuid = crypto.randomUUID;
    const randomUUID: typeof realUuid = (options) => draw("uuid", randomUUID, realUuid(options));
    for (const owner of [crypto, webCrypto]) host.patch(owner, "randomUUID", () => randomUUID);

    host.patch(webCrypto, "getRandomValues", drawing(redrawBytes, isKept));
    host.patch(crypto, "randomFill", drawing(redrawBytes, isKept, crypto.randomFillSync));
    host.patch(crypto, "randomFillSync", drawing(redrawBytes, isKept));
    host.patch(crypto, "randomBytes", drawing(redrawBytes, isKept));
    host.patch(crypto, "randomInt", drawing(redrawInteger, isKept));
  },
};

export const idLibraries: Boundary = {
  name: "id libraries",
  level: "run",
  install(host) {
    const versions = { v1: drawingIds, v4: drawingIds, v6: drawingIds, v7: drawingIds };
    host.hookPackage({ specifiers: ["uuid", "@langchain/core/utils/uuid"], wrap: versions });
    const customAlphabet = intercept(({ proceed }) => drawingIds(proceed() as AnyFunction));
    host.hookPackage({ specifiers: ["nanoid", "nanoid/non-secure"], wrap: { nanoid: drawingIds, customAlphabet } });
  },
};

function burstCounter(host: BoundaryHost): () => boolean {
  const { queueMicrotask } = globalThis;
  let burst = 0;
  return () => {
    if (burst++ === 0) queueMicrotask(() => (burst = 0));
    if (burst === MAX_BURST + 1) host.port()?.warn(TOO_MANY);
    return burst <= MAX_BURST;
  };
}

/** A call with a callback is drawn at once, by `atOnce`, since the thread pool would answer several in any order. */
function drawing(redraw: Redraw, isKept: () => boolean, atOnce?: unknown) {
  return <Original>(original: Original) =>
    function drawRandom(...args: unknown[]): unknown {
      const call = isKept() ? entropyCall(drawRandom) : undefined;
      // `getRandomValues` insists on this receiver, and the others ignore theirs.
      const apply = (method: unknown, given: unknown[]) =>
        Reflect.apply(method as AnyFunction, crypto.webcrypto, given);
      const callback = callbackOf(args);
      if (!call || (atOnce && !callback)) return apply(original, args);
      const given = args.filter((arg) => !callback || arg !== callback);
      const value = redraw(call, apply(atOnce ?? original, given) as never, given);
      return callback ? void real.setImmediate(callback, null, value) : value;
    } as Original;
}

function redrawBytes(call: EntropyCall, filled: NodeJS.TypedArray | ArrayBuffer, [, offset, size]: unknown[]) {
  const view = ArrayBuffer.isView(filled) ? filled : new Uint8Array(filled);
  const whole = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
  // A range counts in elements, and what lies outside it is the agent's own data.
  const unit = view.BYTES_PER_ELEMENT ?? 1;
  const rest = whole.subarray(Number(offset ?? 0) * unit);
  drawBytes(call, size === undefined ? rest : rest.subarray(0, Number(size) * unit));
  return filled;
}

function redrawInteger({ port, caller }: EntropyCall, live: number, bounds: unknown[]): number {
  const [min = 0, max = 0] = (bounds[1] === undefined ? [0, bounds[0]] : bounds) as number[];
  const drawn = port.draw("int", caller, live);
  return drawn >= min && drawn < max ? drawn : live;
}
