/** Node can clone its own `process.env`, as for a worker's message, but not a proxy of it. */
import { MessagePort } from "node:worker_threads";
import { isObject } from "../../base/json.js";
import { type BoundaryHost, intercept } from "../boundary.js";

const MAX_DEPTH = 6;

export function keepCloneable(host: BoundaryHost, proxy: object, env: object): void {
  const unwrapped = (value: unknown, depth: number): unknown => {
    if (value === proxy) return env;
    if (depth === MAX_DEPTH) return value;
    if (Array.isArray(value)) return value.map((item) => unwrapped(item, depth + 1));
    if (!isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unwrapped(item, depth + 1)]));
  };
  const cloning = intercept(({ args: [value, ...rest], proceed }) => {
    try {
      return proceed();
    } catch (error) {
      if ((error as Error).name !== "DataCloneError") throw error;
      return proceed([unwrapped(value, 0), ...rest]);
    }
  });
  host.patch(globalThis, "structuredClone", cloning);
  host.patch(MessagePort.prototype, "postMessage", cloning);
}
