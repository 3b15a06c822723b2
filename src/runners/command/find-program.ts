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

/** Enough of a file to tell what runs it. */
export function startOf(file: string): string {
  const start = Buffer.alloc(256);
  const descriptor = fs.openSync(file, "r");
  // npm loads graceful-fs, whose `readSync` reads nothing unless it is given every argument.
  fs.readSync(descriptor, start, 0, start.length, 0);
  fs.closeSync(descriptor);
  return start.toString();
}

/** The words of a script's `#!` line, from the interpreter on. None for any other file. */
export function interpreterOf(file: string): string[] {
  const words = /^#!(.*)/.exec(startOf(file))?.[1]?.trim().split(/\s+/) ?? [];
  const isEnv = programName(words[0] ?? "") === "env";
  return isEnv ? words.slice(words.findIndex((word, index) => index > 0 && !/^(-|\w+=)/.test(word))) : words;
}

/** A script of the nearest package, and the folder in which it runs. The text is empty if there is none. */
export function findScript(name: string, folder: string): { folder: string; text: string } {
  const file = path.join(folder, "package.json");
  const read = () => JSON.parse(new TextDecoder().decode(fs.readFileSync(file)));
  if (isFile(file)) return { folder, text: String(read().scripts?.[name] ?? "") };
  return path.dirname(folder) === folder ? { folder, text: "" } : findScript(name, path.dirname(folder));
}
