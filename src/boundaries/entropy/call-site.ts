/** Finds which line of the agent, or which package, asked for a clock reading or a random value. */
import { hash } from "node:crypto";
import fs from "node:fs";
import { findSourceMap } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { type CallSite, currentPort, type Port } from "../../engine/port.js";
import { type DrawApi, type DrawValue, LINE_HASH_LENGTH, type SourceLine } from "../../session/journal.js";
import { portablePath } from "../../session/portable.js";
import { framesAbove, ownerOf, type StackTop } from "../stack.js";

// Taken now, in case the agent mocks `fs`.
const { readFileSync, statSync } = fs;

const USER_LINES = 2;
/**
 * These always get the real thing. Node's `fetch` draws when live and not on replay; a tracer given recorded values
 * would repeat its span ids; and a compiler's draws depend on its cache.
 */
const INFRASTRUCTURE = /^(node:|rewind-otel$|@opentelemetry\/|@grpc\/|undici$|tsx$|esbuild$)/;

/** A call of the agent's, in a run that keeps clocks and random values. `script` is the file that made it. */
export interface EntropyCall {
  port: Port;
  caller: CallSite & { script: string };
}

const hashesByFile = new Map<string, string[]>();
const linesByPosition = new Map<string, SourceLine>();
let root = process.cwd();
let makingId = false;

/** Files are named relative to this folder. Default: the working directory at start-up. */
export function setProjectRoot(folder: string): void {
  root = folder;
  linesByPosition.clear();
}

/** Describes the current call of `wrapper`. Nothing when it is not to be recorded, or the agent did not make it. */
export function entropyCall(wrapper: StackTop): EntropyCall | undefined {
  const port = makingId ? undefined : currentPort();
  if (!port?.keepsEntropy) return undefined;
  let caller: EntropyCall["caller"] | undefined;
  const lines: SourceLine[] = [];
  for (const frame of framesAbove(wrapper)) {
    const script = frame.getFileName();
    if (!script) continue;
    const owner = ownerOf(script);
    if (!caller && INFRASTRUCTURE.test(owner)) return undefined;
    caller ??= { script, packageName: owner, lines, lineExists };
    if (owner === "") lines.push(lineAt(script, frame.getLineNumber() ?? 1, frame.getColumnNumber() ?? 1));
    if (lines.length === USER_LINES) break;
  }
  return caller && { port, caller };
}

function lineExists({ file, hash }: SourceLine): boolean {
  return hashesOf(path.resolve(root, file)).includes(hash);
}

/** A line is known by its text, which stays the same when it or the project moves. `line` and `column` count from 1. */
function lineAt(script: string, line: number, column: number): SourceLine {
  const position = `${line}:${column}:${script}`;
  let found = linesByPosition.get(position);
  if (found) return found;
  // tsx puts a whole module on one line, so the source map is the only way back to the line as it was written.
  const mapped = findSourceMap(script)?.findEntry(line - 1, column - 1);
  const original = mapped && "originalSource" in mapped ? mapped : undefined;
  const name = original?.originalSource ?? script;
  const file = path.resolve(root, name.startsWith("file:") ? fileURLToPath(name) : name);
  const index = original?.originalLine ?? line - 1;
  found = { file: portablePath(root, file), hash: hashesOf(file)[index] ?? hashOf(String(index)) };
  linesByPosition.set(position, found);
  return found;
}

function hashesOf(file: string): string[] {
  const hashes = hashesByFile.get(file) ?? linesOf(file).map((text) => hashOf(text.trim()));
  hashesByFile.set(file, hashes);
  return hashes;
}

function hashOf(text: string): string {
  return hash("sha256", text).slice(0, LINE_HASH_LENGTH);
}

/** Code from `node -e` or `vm` has no file, and is known by its line numbers. */
function linesOf(file: string): string[] {
  try {
    // The path may come from a stranger's session, and a device or a pipe would never end.
    return statSync(file).isFile() ? readFileSync(file, "utf8").split(/\r\n|[\n\r\u2028\u2029]/) : [];
  } catch {
    return [];
  }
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
