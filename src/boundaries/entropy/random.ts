import crypto from "node:crypto";
import { type AnyFunction, type Boundary, type BoundaryHost, intercept } from "../boundary.js";
import { draw, drawingIds, entropyCall } from "./call-site.js";

/** Raw random bytes can be keys, so they are kept only for id libraries, and for packages' own copies of those. */
const ID_LIBRARY = /[\\/]node_modules[\\/](.*[\\/])?(uuid|nanoid|ulid|cuid2?)[\\/.]/;
/** A request for more is a pool that later ids share, so it does not belong to the line that happened to fill it. */
const ONE_ID_BYTES = 16;
/** Recording a draw takes some microseconds, which a simulation that makes millions in one go cannot afford. */
const MAX_BURST = 50_000;
const TOO_MANY = `Math.random was called over ${MAX_BURST} times in one go, and the rest of those values are not kept.`;

export const random: Boundary = {
  name: "random",
  level: "entropy",
  install(host) {
    host.patch(Math, "random", (realRandom) => drawingRandom(realRandom, host));

    const webCrypto = Object.getPrototypeOf(crypto.webcrypto) as crypto.webcrypto.Crypto;
    const realUuid = crypto.randomUUID;
    const randomUUID: typeof realUuid = (options) => draw("uuid", randomUUID, realUuid(options));
    for (const owner of [crypto, webCrypto]) host.patch(owner, "randomUUID", () => randomUUID);
    host.patch(webCrypto, "getRandomValues", drawingBytes);
    host.patch(crypto, "randomFillSync", drawingBytes);
    host.patch(crypto, "randomBytes", drawingBytes);
  },
};

export const idLibraries: Boundary = {
  name: "id libraries",
  level: "process",
  install(host) {
    const versions = { v1: drawingIds, v4: drawingIds, v6: drawingIds, v7: drawingIds };
    host.hookPackage({ specifiers: ["uuid", "@langchain/core/utils/uuid"], wrap: versions });
    const customAlphabet = intercept(({ proceed }) => drawingIds(proceed() as AnyFunction));
    host.hookPackage({ specifiers: ["nanoid", "nanoid/non-secure"], wrap: { nanoid: drawingIds, customAlphabet } });
  },
};

function drawingRandom(realRandom: () => number, host: BoundaryHost): () => number {
  const { queueMicrotask } = globalThis;
  let burst = 0;
  return function random(): number {
    if (burst++ === 0) queueMicrotask(() => (burst = 0));
    if (burst === MAX_BURST + 1) host.port()?.warn(TOO_MANY);
    return burst > MAX_BURST ? realRandom() : draw("random", random, realRandom());
  };
}

function drawingBytes<Fill>(realFill: Fill): Fill {
  return function fill(...args: unknown[]): unknown {
    // `getRandomValues` insists on this receiver, and the others ignore theirs.
    const filled = (realFill as AnyFunction).apply(crypto.webcrypto, args);
    if (!ArrayBuffer.isView(filled)) return filled;
    const call = entropyCall(fill);
    if (!call || !ID_LIBRARY.test(call.caller.script)) return filled;
    const bytes = Buffer.from(filled.buffer, filled.byteOffset, filled.byteLength);
    const site = bytes.length > ONE_ID_BYTES ? { ...call.caller, lines: [] } : call.caller;
    bytes.write(call.port.draw("bytes", site, bytes.toString("base64")), "base64");
    return filled;
  } as Fill;
}
