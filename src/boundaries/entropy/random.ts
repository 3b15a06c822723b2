import crypto from "node:crypto";
import { currentScope } from "../../engine/scope.js";
import type { Wrapper } from "./call-site.js";
import { ambientCall, draw } from "./draw.js";

/** Raw random bytes can be keys, so they are kept only for id libraries, and for packages' own copies of those. */
const ID_LIBRARY = /[\\/]node_modules[\\/](.*[\\/])?(uuid|nanoid|ulid|cuid2?)[\\/.]/;
/** A request for more is a pool that later ids share, so it does not belong to the line that happened to fill it. */
const ONE_ID_BYTES = 16;
/** Recording a draw takes some microseconds, which a simulation that makes millions in one go cannot afford. */
const MAX_BURST = 50_000;

export function installRandom(): void {
  installMathRandom();

  const webPrototype = Object.getPrototypeOf(crypto.webcrypto) as crypto.webcrypto.Crypto;
  const { randomUUID: realUuid, randomFillSync: realFill, randomBytes: realBytes } = crypto;
  const { getRandomValues: realValues } = webPrototype;

  const randomUUID: typeof realUuid = (options) => draw("uuid", randomUUID, realUuid(options));
  const getRandomValues = ((array) =>
    drawBytes(getRandomValues, realValues.call(crypto.webcrypto, array))) as typeof realValues;
  const randomFillSync = ((...args: Parameters<typeof realFill>) =>
    drawBytes(randomFillSync, realFill(...args))) as typeof realFill;
  const randomBytes = ((...args: Parameters<typeof realBytes>) =>
    drawBytes(randomBytes, realBytes(...args))) as typeof realBytes;
  Object.assign(crypto, { randomUUID, randomFillSync, randomBytes });
  Object.assign(webPrototype, { randomUUID, getRandomValues });
}

function installMathRandom(): void {
  const realRandom = Math.random;
  const { queueMicrotask } = globalThis;
  let burst = 0;
  const random = (): number => {
    if (burst++ === 0) queueMicrotask(() => (burst = 0));
    if (burst === MAX_BURST + 1) {
      currentScope()?.run.warn(
        `Math.random was called over ${MAX_BURST} times in one go, and the rest of those values are not kept.`,
      );
    }
    return burst > MAX_BURST ? realRandom() : draw("random", random, realRandom());
  };
  Math.random = random;
}

function drawBytes<Filled>(wrapper: Wrapper, filled: Filled): Filled {
  const call = ArrayBuffer.isView(filled) ? ambientCall(wrapper) : undefined;
  if (!call || !ArrayBuffer.isView(filled) || !ID_LIBRARY.test(call.caller.script)) return filled;
  const bytes = Buffer.from(filled.buffer, filled.byteOffset, filled.byteLength);
  const pooled = bytes.length > ONE_ID_BYTES;
  const asker = pooled ? { ...call.caller, lines: [] } : call.caller;
  bytes.write(call.entropy.draw("bytes", asker, call.scope, bytes.toString("base64")), "base64");
  return filled;
}
