/** Reads the state of files, never through a link. */
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { bodyBytes } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { orNothing } from "../../base/or-nothing.js";
import { type FileState, isExecutable } from "../../session/changes.js";
import { MAX_FILE_BYTES, storedContent } from "../../session/file-content.js";
import { real } from "../real-clock.js";
import { megabytes } from "./limits.js";

/** A larger file is told from others by its size and its time, since reading it would take seconds. */
const MAX_HASHED_BYTES = 64 * 1024 * 1024;
/** A file's times move in ticks, so a write just after another may leave them as they were. */
const TICK_MS = 25;

/** A state before redaction. It is never stored in a session. */
export type RawState = Exclude<FileState, { type: "file" }> | { type: "file"; mode: number; bytes: Buffer };
export const ABSENT = { type: "absent" } as const;

export function digestOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 32);
}

/** Equal for equal states. A file has the same key whether or not its content is held. */
export function keyOf(state: FileState | RawState): string {
  const mark = isExecutable(state) ? "x" : "-";
  if (state.type === "lacking") return mark + state.digest;
  if (state.type === "file") return mark + digestOf("bytes" in state ? state.bytes : bodyBytes(state.content));
  return state.type === "link" ? `>${state.target}` : state.type;
}

export function redactState(file: string, state: RawState, redactor: Redactor): FileState {
  if (state.type === "link") return { type: "link", target: redactor.text(state.target) };
  if (state.type !== "file") return state;
  const content = storedContent(file, state.bytes, redactor);
  return { type: "file", mode: state.mode, content, redacted: !bodyBytes(content).equals(state.bytes) || undefined };
}

function tooLarge(mode: number, digest: string): RawState {
  return { type: "lacking", mode, why: `it is larger than ${megabytes(MAX_FILE_BYTES)}`, digest };
}

/** Changes whenever the file does. Empty when the file is too fresh for that to be certain. */
export function stampOf(stats: fs.Stats | undefined): string {
  if (!stats || stats.isDirectory()) return stats ? "folder" : "absent";
  const { mode, size, ino, mtimeMs, ctimeMs } = stats;
  const isFresh = Math.abs(real.dateNow() - ctimeMs) < (ctimeMs % 1000 === 0 ? 2000 : TICK_MS);
  return isFresh ? "" : `${mode}:${size}:${ino}:${mtimeMs}:${ctimeMs}`;
}

export function statsOf(file: string): fs.Stats | undefined {
  return orNothing(() => fs.lstatSync(file, { throwIfNoEntry: false }));
}

/** Empty for a folder that cannot be read. */
export function entriesOf(folder: string): fs.Dirent[] {
  return orNothing(() => fs.readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== ".git")) ?? [];
}

export function parentOf(name: string): string {
  return name.slice(0, Math.max(0, name.lastIndexOf("/")));
}

export function foldersAbove(name: string): string[] {
  const parts = name.split("/").slice(0, -1);
  return parts.map((_, index) => parts.slice(0, index + 1).join("/"));
}

export function childOf(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** For relative paths with `/`. The empty path holds all others. */
export function holds(folder: string, name: string): boolean {
  return folder === "" || name === folder || name.startsWith(`${folder}/`);
}

/** One look at a folder. It remembers which folders are real, so make a new one for each look. */
export class Disk {
  private readonly folders = new Map<string, boolean>([["", true]]);

  constructor(readonly root: string) {}

  stats(name: string): fs.Stats | undefined {
    const parent = parentOf(name);
    if (!this.folders.has(parent)) this.folders.set(parent, this.stats(parent)?.isDirectory() === true);
    return this.folders.get(parent) ? statsOf(path.join(this.root, name)) : undefined;
  }

  /** A socket, a pipe or a device reads as absent. */
  read(name: string, stats = this.stats(name)): RawState {
    const file = path.join(this.root, name);
    if (!stats) return ABSENT;
    if (stats.isDirectory()) return { type: "folder" };
    const mode = stats.mode & 0o777;
    try {
      if (stats.isSymbolicLink()) return { type: "link", target: fs.readlinkSync(file) };
      if (!stats.isFile()) return ABSENT;
      if (stats.size > MAX_HASHED_BYTES) return tooLarge(mode, `${stats.size}:${Math.round(stats.mtimeMs / 1000)}`);
      const bytes = fs.readFileSync(file);
      return bytes.length > MAX_FILE_BYTES ? tooLarge(mode, digestOf(bytes)) : { type: "file", mode, bytes };
    } catch {
      return statsOf(file) ? { type: "lacking", mode, why: "it could not be read", digest: "" } : ABSENT;
    }
  }

  /** The path and all that is under it. Nothing when that is more than `limit` paths. */
  walk(name: string, isLeftOut: (name: string) => boolean, limit = Infinity): string[] | undefined {
    const found = name === "" ? [] : [name];
    const folders = name === "" || this.stats(name)?.isDirectory() ? [name] : [];
    for (const folder of folders) {
      for (const entry of entriesOf(path.join(this.root, folder))) {
        const child = childOf(folder, entry.name);
        if (isLeftOut(child)) continue;
        if (found.push(child) > limit) return undefined;
        if (entry.isDirectory()) folders.push(child);
      }
    }
    return found;
  }
}
