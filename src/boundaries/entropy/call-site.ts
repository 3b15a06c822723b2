/** Reads from the stack which line of the agent, or which package, asked for a clock or a random value. */
import { fileURLToPath } from "node:url";
import { OWN_CODE_URL } from "../../base/own-files.js";
import type { CallSite } from "../../engine/port.js";
import type { SourceLine } from "../../session/draws.js";
import { SourceLines } from "./source-lines.js";

const FRAMES = 24;
const USER_LINES = 2;
const OUR_PATH = fileURLToPath(OWN_CODE_URL);
const PACKAGE = /.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;
/**
 * These always get the real thing. Node's `fetch` draws when live and not on replay; a tracer given recorded values
 * would repeat its span ids; and a compiler's draws depend on its cache.
 */
const INFRASTRUCTURE = /^(node:|rewind-otel$|@opentelemetry\/|@grpc\/|undici$|tsx$|esbuild$)/;

export interface Caller extends CallSite {
  /** The script that made the call. */
  script: string;
}

// biome-ignore lint/complexity/noBannedTypes: V8 takes any function as the top of a stack trace
export type StackTop = Function;

const owners = new Map<string, string>();
let sources = new SourceLines(process.cwd());

/** Files are named relative to this folder. Default: the working directory at start-up. */
export function setProjectRoot(root: string): void {
  sources = new SourceLines(root);
}

/** Who called `wrapper`, or nothing when it is not the agent or one of its packages. */
export function callerOf(wrapper: StackTop): Caller | undefined {
  let caller: Caller | undefined;
  const lines: SourceLine[] = [];
  for (const frame of framesAbove(wrapper)) {
    const script = frame.getFileName();
    if (!script) continue;
    const owner = ownerOf(script);
    if (!caller && INFRASTRUCTURE.test(owner)) return undefined;
    caller ??= { script, packageName: owner, lines, lineExists: sources.exists };
    if (owner === "") lines.push(sources.at(script, frame.getLineNumber() ?? 1, frame.getColumnNumber() ?? 1));
    if (lines.length === USER_LINES) break;
  }
  return caller;
}

/** A package's name, `node:` for Node itself, or "" for the user's own code. */
function ownerOf(script: string): string {
  let owner = owners.get(script);
  if (owner === undefined) {
    if (script.startsWith("node:")) owner = "node:";
    else if (script.startsWith(OWN_CODE_URL) || script.startsWith(OUR_PATH)) owner = "rewind-otel";
    else owner = PACKAGE.exec(script)?.[1]?.replace("\\", "/") ?? "";
    owners.set(script, owner);
  }
  return owner;
}

function framesAbove(wrapper: StackTop): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: unknown } = {};
  try {
    Error.stackTraceLimit = FRAMES;
    Error.prepareStackTrace = (_, frames) => frames;
    Error.captureStackTrace(holder, wrapper);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}
