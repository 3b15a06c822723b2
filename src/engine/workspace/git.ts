/** Runs git so that it starts no hook, monitor or fetch, and writes nothing that it was not asked to. */
import childProcess from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { withFoldersAbove } from "../../base/folders-above.js";

// Taken now, since an agent may change its variables or mock this module.
const { spawnSync } = childProcess;
const VARIABLES = Object.entries(process.env);

const NOTHING = process.platform === "win32" ? "NUL" : os.devNull;
const SETTINGS = [
  "core.fsmonitor=false",
  `core.hooksPath=${NOTHING}`,
  "protocol.allow=never",
  "core.splitIndex=false",
  "checkout.workers=0",
];
/** For a repository of ours. The user's own settings may name filters, which are programs. */
export const ISOLATED = { GIT_CONFIG_GLOBAL: NOTHING, GIT_CONFIG_NOSYSTEM: "1" };

/** The settings that say how files are read and who commits. None names a program or an address. */
const CARRIED =
  /^(core\.(autocrlf|eol|excludesfile|attributesfile|filemode|symlinks|ignorecase|precomposeunicode|quotepath)|user\.(name|email)|remote\..+\.fetch|branch\..+\.merge)\n|^branch\..+\.remote\n\w[\w.-]*$/;

/** Whether a variable would point git at another repository than the one in its folder. */
export function redirectsGit(name: string): boolean {
  return /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|NAMESPACE|PREFIX)$/.test(name);
}

export class Git {
  constructor(
    readonly folder: string,
    private readonly variables: Record<string, string> = {},
  ) {}

  /** Throws when git fails. */
  bytes(args: string[], input?: string): Buffer {
    const { status, stdout, stderr, error } = this.spawn(args, input);
    if (status === 0) return stdout;
    throw new Error(`git ${args[0]} failed: ${error?.message ?? String(stderr).trim().split("\n")[0]}`);
  }

  /** Nothing when git fails, or is not installed. */
  ask(args: string[], input?: string): string | undefined {
    const { status, stdout } = this.spawn(args, input);
    return status === 0 ? String(stdout).replace(/\n$/, "") : undefined;
  }

  /** For a command that ends each item with a zero byte. */
  list(args: string[]): string[] {
    return String(this.bytes(args)).split("\0").slice(0, -1);
  }

  /** The objects with these ids, in order. A missing one is undefined. */
  objects(ids: readonly string[]): ({ type: string; bytes: Buffer } | undefined)[] {
    if (ids.length === 0) return [];
    const output = this.bytes(["cat-file", "--batch"], `${ids.join("\n")}\n`);
    let at = 0;
    return ids.map(() => {
      const start = output.indexOf("\n", at) + 1;
      const [, type = "", size] = /^\w+ (\w+) (\d+)\n$/.exec(output.toString("utf8", at, start)) ?? [];
      at = size === undefined ? start : start + Number(size) + 1;
      return size === undefined ? undefined : { type, bytes: output.subarray(start, at - 1) };
    });
  }

  /** The sizes of those of the objects that exist. */
  sizes(ids: readonly string[]): Map<string, number> {
    const lines = ids.length > 0 ? String(this.bytes(["cat-file", "--batch-check"], `${ids.join("\n")}\n`)) : "";
    return new Map([...lines.matchAll(/^(\w+) \w+ (\d+)$/gm)].map(([, id = "", size]) => [id, Number(size)]));
  }

  private spawn(args: string[], input?: string) {
    const own = VARIABLES.filter(([name]) => !redirectsGit(name) && !/^GIT_(TRACE|\w+_PATHSPECS)/.test(name));
    const env = { ...Object.fromEntries(own), GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", ...this.variables };
    const settings = SETTINGS.flatMap((setting) => ["-c", setting]);
    return spawnSync("git", [...settings, ...args], { cwd: this.folder, env, input, maxBuffer: 2 ** 30 });
  }
}

export interface Repository {
  top: string;
  /** The project's place in it, as in `packages/app/`. Empty at the top. */
  prefix: string;
  gitDir: string;
  /** The same, but for a linked worktree. */
  commonDir: string;
}

/** This folder or the nearest above it that has a `.git`. */
export function folderWithGit(folder: string): string | undefined {
  return withFoldersAbove(folder).find((one) => fs.existsSync(path.join(one, ".git")));
}

/** The repository that a folder is part of. A folder that it ignores is not. */
export function findRepository(folder: string): Repository | undefined {
  const top = folderWithGit(folder);
  if (!top) return undefined;
  const git = new Git(folder);
  const answer = git.ask(["rev-parse", "--show-prefix", "--absolute-git-dir", "--git-common-dir"]);
  const [prefix = "", gitDir, commonDir] = answer?.split("\n") ?? [];
  if (!gitDir || !commonDir || path.resolve(top, prefix) !== folder) return undefined;
  if (prefix && git.ask(["check-ignore", "-q", "."]) !== undefined) return undefined;
  return { top, prefix, gitDir, commonDir: path.resolve(folder, commonDir) };
}

/** Makes an empty repository that can read the objects of `like`, and has its harmless settings and its excludes. */
export function createGitDir(gitDir: string, like: Repository | undefined, isSha256: boolean): void {
  for (const folder of ["objects/info", "refs", "info"]) fs.mkdirSync(path.join(gitDir, folder), { recursive: true });
  const all = like ? new Git(like.top).list(["config", "-z", "--list"]) : [];
  const settings = [
    `core.repositoryformatversion\n${isSha256 ? 1 : 0}`,
    ...(isSha256 ? ["extensions.objectformat\nsha256"] : []),
    // Either would go on in the background, while the workspace is being deleted.
    "gc.auto\n0",
    "maintenance.auto\nfalse",
    ...all.filter((setting) => CARRIED.test(setting)),
  ];
  fs.writeFileSync(path.join(gitDir, "config"), settings.map(configEntry).join(""));
  fs.writeFileSync(path.join(gitDir, "HEAD"), "ref: refs/heads/main\n");
  if (!like) return;
  fs.writeFileSync(path.join(gitDir, "objects/info/alternates"), `${path.join(like.commonDir, "objects")}\n`);
  for (const name of ["info/exclude", "info/attributes", "shallow"]) {
    const file = path.join(like.commonDir, name);
    if (fs.existsSync(file)) fs.writeFileSync(path.join(gitDir, name), fs.readFileSync(file));
  }
}

function configEntry(setting: string): string {
  const [, section, subsection, name, value] = /^([^.]+)\.(?:([^\n]*)\.)?([^.\n]+)\n(.*)$/s.exec(setting) ?? [];
  return `[${section}${subsection ? ` ${JSON.stringify(subsection)}` : ""}]\n\t${name} = ${JSON.stringify(value)}\n`;
}
