import { hash } from "node:crypto";
import fs from "node:fs";
import { findSourceMap } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { LINE_HASH_LENGTH, type SourceLine } from "../../session/draws.js";
import { portablePath } from "../../session/portable.js";

const { readFileSync, statSync } = fs;

/** Knows lines of the user's code by their text, which stays the same when the line or the project moves. */
export class SourceLines {
  private readonly hashesByFile = new Map<string, string[]>();
  private readonly byPosition = new Map<string, SourceLine>();

  constructor(private readonly root: string) {}

  /** `line` and `column` count from 1, in the code that runs. */
  at(script: string, line: number, column: number): SourceLine {
    const position = `${line}:${column}:${script}`;
    let found = this.byPosition.get(position);
    if (!found) {
      found = this.locate(script, line, column);
      this.byPosition.set(position, found);
    }
    return found;
  }

  exists = ({ file, hash }: SourceLine): boolean => this.hashesOf(path.resolve(this.root, file)).includes(hash);

  /** tsx puts a whole module on one line, so the source map is the only way back to the line as it was written. */
  private locate(script: string, line: number, column: number): SourceLine {
    const mapped = findSourceMap(script)?.findEntry(line - 1, column - 1);
    const original = mapped && "originalSource" in mapped ? mapped : undefined;
    const name = original?.originalSource ?? script;
    const file = path.resolve(this.root, name.startsWith("file:") ? fileURLToPath(name) : name);
    const index = original?.originalLine ?? line - 1;
    return { file: portablePath(this.root, file), hash: this.hashesOf(file)[index] ?? hashOf(String(index)) };
  }

  private hashesOf(file: string): string[] {
    let hashes = this.hashesByFile.get(file);
    if (!hashes) {
      hashes = linesOf(file).map((text) => hashOf(text.trim()));
      this.hashesByFile.set(file, hashes);
    }
    return hashes;
  }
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
