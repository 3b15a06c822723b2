/** Names a frame of the stack in a way that is the same in the next run, on another machine. */
import { hash } from "node:crypto";
import fs from "node:fs";
import { findSourceMap } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { tryOutsideRuns } from "../../engine/port.js";
import { type CodePoint, LINE_HASH_LENGTH, type SourceLine } from "../../session/journal.js";
import { portablePath } from "../../session/portable.js";
import { ownerOf } from "../stack.js";

// Taken now, in case the agent mocks `fs`.
const { readFileSync, statSync } = fs;

/** Nobody writes a line as long as this. */
const MINIFIED_COLUMN = 2000;
/** Reading the source map of a larger file takes too long. */
const MAX_MAPPED_BYTES = 256 * 1024;
const PACKAGE_ROOT = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

const places = new Map<string, SourceLine | CodePoint>();
const linesByFile = new Map<string, string[]>();
const hashesByFile = new Map<string, Set<string>>();
const sizes = new Map<string, number>();
/** Where each package that has drawn is installed. There may be several versions of one. */
const packageRoots = new Map<string, Set<string>>();
let root = process.cwd();

/** Files are named relative to this folder. Default: the working directory at start-up. */
export function setProjectRoot(folder: string): void {
  root = folder;
  places.clear();
}

export function placeOf(frame: NodeJS.CallSite, script: string): SourceLine | CodePoint {
  const key = `${frame.getPosition()}:${script}`;
  const place = places.get(key) ?? (ownerOf(script) || isMinified(frame, script) ? pointOf : lineOf)(frame, script);
  places.set(key, place);
  return place;
}

function isMinified(frame: NodeJS.CallSite, script: string): boolean {
  if ((frame.getColumnNumber() ?? 0) < MINIFIED_COLUMN) return false;
  return sizeOf(fileOf(script)) > MAX_MAPPED_BYTES || !findSourceMap(script);
}

function pointOf(frame: NodeJS.CallSite, script: string): CodePoint {
  const packageName = ownerOf(script);
  const file = fileOf(script);
  const base = (packageName && PACKAGE_ROOT.exec(file)?.[0]) || root;
  if (packageName) packageRoots.set(packageName, (packageRoots.get(packageName) ?? new Set()).add(base));
  const functionName = frame.getFunctionName() ?? "";
  return { packageName, file: portablePath(base, file), size: sizeOf(file), offset: frame.getPosition(), functionName };
}

export function isRebuilt({ packageName, file, size }: CodePoint): boolean {
  const bases = packageName ? [...(packageRoots.get(packageName) ?? [])] : [root];
  return bases.length > 0 && bases.every((base) => sizeOf(path.resolve(base, file)) !== size);
}

/** A line is known by its text, which stays the same when it or the project moves. */
export function lineOf(frame: NodeJS.CallSite, script: string): SourceLine {
  const line = (frame.getLineNumber() ?? 1) - 1;
  // tsx puts a whole module on one line, so the source map is the only way back to the line as it was written.
  const mapped = findSourceMap(script)?.findEntry(line, (frame.getColumnNumber() ?? 1) - 1);
  const original = mapped && "originalSource" in mapped ? mapped : undefined;
  const file = fileOf(original?.originalSource ?? script);
  const index = original?.originalLine ?? line;
  return { file: portablePath(root, file), hash: hashOf(linesOf(file)[index] ?? String(index)) };
}

export function lineExists({ file, hash }: SourceLine): boolean {
  const hashes = hashesByFile.get(file) ?? new Set(linesOf(path.resolve(root, file)).map(hashOf));
  hashesByFile.set(file, hashes);
  return hashes.has(hash);
}

/** The code that leads up to a frame's call. */
export function codeUpTo(frame: NodeJS.CallSite, reach: number): string {
  const offset = frame.getPosition();
  return textOf(fileOf(frame.getFileName() ?? "")).slice(Math.max(0, offset - reach), offset);
}

function fileOf(script: string): string {
  return path.resolve(root, script.startsWith("file:") ? fileURLToPath(script) : script);
}

function hashOf(line: string): string {
  return hash("sha256", line.trim()).slice(0, LINE_HASH_LENGTH);
}

/** Code from `node -e` or `vm` has no file, and is known by its line numbers. */
function linesOf(file: string): string[] {
  const lines = linesByFile.get(file) ?? (sizeOf(file) < 0 ? [] : textOf(file).split(/\r\n|[\n\r\u2028\u2029]/));
  linesByFile.set(file, lines);
  return lines;
}

function textOf(file: string): string {
  return sizeOf(file) < 0 ? "" : (tryOutsideRuns(() => readFileSync(file, "utf8")) ?? "");
}

/** -1 for all but a plain file: the path may come from a stranger's session, and a device or a pipe would never end. */
function sizeOf(file: string): number {
  if (!sizes.has(file)) {
    const stats = tryOutsideRuns(() => statSync(file));
    sizes.set(file, stats?.isFile() ? stats.size : -1);
  }
  return sizes.get(file) ?? -1;
}
