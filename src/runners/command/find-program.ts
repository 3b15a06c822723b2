import fs from "node:fs";
import path from "node:path";

/** The name by which a program is known, without its folder and the extension that Windows gives it. */
export function programName(word: string): string {
  return path.win32
    .basename(word)
    .toLowerCase()
    .replace(/\.(exe|cmd|bat)$/, "");
}

/** The file that a shell would run for this word. */
export function findProgram(word: string, env: NodeJS.ProcessEnv, cwd: string): string | undefined {
  const folders = /[\\/]/.test(word) ? [""] : (env.PATH ?? env.Path ?? "").split(path.delimiter);
  return folders.map((folder) => path.resolve(cwd, folder, word)).find(isFile);
}

export function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}
