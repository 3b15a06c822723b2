/** Reads the call stack as V8's structured frames, which source maps do not rewrite. */
import { fileURLToPath } from "node:url";
import { OWN_CODE_URL } from "../base/own-files.js";

const FRAMES = 24;
const OUR_PATH = fileURLToPath(OWN_CODE_URL);
const PACKAGE = /.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;

// biome-ignore lint/complexity/noBannedTypes: V8 takes any function as the top of a stack trace
export type StackTop = Function;

const owners = new Map<string, string>();

/** A package's name, `node:` for Node itself, or "" for the user's own code. */
export function ownerOf(script: string): string {
  let owner = owners.get(script);
  if (owner === undefined) {
    if (script.startsWith("node:")) owner = "node:";
    else if (script.startsWith(OWN_CODE_URL) || script.startsWith(OUR_PATH)) owner = "rewind-otel";
    else owner = PACKAGE.exec(script)?.[1]?.replace("\\", "/") ?? "";
    owners.set(script, owner);
  }
  return owner;
}

/** The database drivers that are captured. */
export const DRIVER = /^(pg(-pool)?|postgres|mysql2|ioredis|@redis\/.*|mongodb)$/;

/** The owner of the nearest calling code that is neither Node's nor ours. */
export function callerOf(wrapper: StackTop): string | undefined {
  const callers = framesAbove(wrapper).map((frame) => ownerOf(frame.getFileName() ?? "node:"));
  return callers.find((owner) => owner !== "node:" && owner !== "rewind-otel");
}

export function framesAbove(wrapper: StackTop, limit = FRAMES): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: unknown } = {};
  try {
    Error.stackTraceLimit = limit;
    Error.prepareStackTrace = (_, frames) => frames;
    Error.captureStackTrace(holder, wrapper);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}
