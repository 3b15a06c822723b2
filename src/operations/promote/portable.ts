import fs from "node:fs";
import path from "node:path";

/** A relative path as a test file spells it, on every platform. */
export function relativePath(from: string, to: string): string {
  return path.relative(from, to).replaceAll(path.sep, "/") || ".";
}

/** A word of the agent's command that still holds after `root` has moved. One outside `root` stays as it is. */
export function portableWord(word: string, root: string): string {
  if (word === process.execPath) return "node";
  const { flag, file } = partsOf(word);
  if (!path.isAbsolute(file)) return word;
  const relative = relativePath(root, realPath(file));
  return relative.split("/")[0] === ".." || path.isAbsolute(relative) ? word : `${flag}./${relative}`;
}

export function namesOutsideFile(word: string): boolean {
  const { file } = partsOf(word);
  return path.isAbsolute(file) && fs.existsSync(file.replace(/#[^#/\\]+$/, ""));
}

/** Through the links in its folders, since the working directory is a real path. The file itself need not exist. */
export function realPath(file: string): string {
  const folder = path.dirname(file);
  if (folder === file) return file;
  return path.join(fs.existsSync(folder) ? fs.realpathSync(folder) : realPath(folder), path.basename(file));
}

function partsOf(word: string): { flag: string; file: string } {
  const flag = /^-[\w-]+=/.exec(word)?.[0] ?? "";
  return { flag, file: word.slice(flag.length) };
}
