import fs from "node:fs";
import path from "node:path";
import { MAX_FILE_BYTES } from "../../session/file-content.js";
import { ABSENT, childOf, entriesOf, foldersAbove, type RawState, statsOf, tooLarge } from "./disk.js";
import { createGitDir, Git, ISOLATED, type Repository } from "./git.js";

/** Installed packages are left out even where the project does not ignore them. */
export const PACKAGES = "node_modules";

/**
 * Compares a project with the commit at which a run began. It has a git folder of its own, so the user's is only read, and
 * a commit, a stash or a switch of branches in the run changes nothing here but the files.
 */
export class CommitBaseline {
  private readonly git: Git;

  constructor(
    private readonly repository: Repository,
    private readonly gitDir: string,
  ) {
    const { top, prefix } = repository;
    this.git = new Git(path.join(top, prefix), { ...ISOLATED, GIT_DIR: gitDir, GIT_WORK_TREE: top });
  }

  /** Gives the submodules. `leftOut` are folders of the project that git need not look into. */
  create(commit: string | undefined, leftOut: readonly string[]): string[] {
    const { git, gitDir, repository } = this;
    createGitDir(gitDir, repository, commit?.length === 64);
    const literal = (name: string) => `/${(repository.prefix + name).replace(/[^\w/]/gu, "\\$&")}`;
    fs.appendFileSync(path.join(gitDir, "info/exclude"), ["", PACKAGES, ...leftOut.map(literal), ""].join("\n"));
    if (!commit) return [];

    let entries = this.copyIndex(commit) ? git.list(["ls-files", "-z", "-s", "-v"]) : undefined;
    // Any other letter marks an entry that git has been told not to look at.
    if (!entries?.every((entry) => entry.startsWith("H"))) {
      fs.rmSync(path.join(gitDir, "index"), { force: true });
      git.bytes(["read-tree", commit]);
      entries = git.list(["ls-files", "-z", "-s", "-v"]);
    }
    git.ask(["update-index", "-q", "--ignore-submodules", "--refresh"]);
    return entries.flatMap((entry) => /^. 160000 [^\t]*\t(.*)$/s.exec(entry)?.[1] ?? []);
  }

  /** The paths that may differ from the commit. A folder among them may be empty, or be a repository of its own. */
  differing(): string[] {
    const others = ["ls-files", "-z", "--others", "--exclude-standard"];
    const found = this.git.list([...others, "--modified", "--directory"]);
    const folders = found.filter((name) => name.endsWith("/")).map((name) => name.slice(0, -1));
    // A command line can hold only so much.
    const within = folders.length > 100 ? [] : folders.map((folder) => `:(literal)${folder}`);
    const inside = folders.length > 0 ? this.git.list([...others, "--", ...within]) : [];
    const names = [...found, ...inside].map((name) => name.replace(/\/$/, "")).filter((name) => name !== ".");
    const full = new Set(inside.flatMap(foldersAbove));
    const empty = [...new Set([...folders, ...full])].flatMap((folder) => this.emptyFolders(folder, full));
    return [...new Set([...names, ...full, ...empty])];
  }

  /** What the commit has at each of these paths. */
  originals(names: readonly string[], budgetBytes: number): Map<string, RawState> {
    const originals = new Map<string, RawState>(names.map((name) => [name, ABSENT]));
    if (names.length === 0) return originals;
    const within = names.length > 100 ? [] : names.map((name) => `:(literal)${name}`);
    const blobs: { name: string; mode: number; id: string }[] = [];
    for (const entry of this.git.list(["ls-files", "-z", "-s", "--", ...within])) {
      const [, mode = "", id = "", name = ""] = /^(\d+) (\w+) \d\t(.*)$/s.exec(entry) ?? [];
      const folders = mode === "160000" ? [name, ...foldersAbove(name)] : foldersAbove(name);
      for (const folder of folders) if (originals.has(folder)) originals.set(folder, { type: "folder" });
      if (originals.has(name) && mode !== "160000") blobs.push({ name, mode: Number.parseInt(mode, 8), id });
    }

    const sizes = this.git.sizes(blobs.map(({ id }) => id));
    let bytesLeft = budgetBytes;
    const wanted = blobs.filter(({ name, mode, id }) => {
      const size = sizes.get(id) ?? 0;
      const unread: RawState = { type: "lacking", mode: mode & 0o777, why: "it was not read from git", digest: id };
      originals.set(name, size > MAX_FILE_BYTES ? tooLarge(mode & 0o777, id) : unread);
      if (size <= MAX_FILE_BYTES) bytesLeft -= size;
      return size <= MAX_FILE_BYTES && bytesLeft >= 0;
    });
    const objects = this.git.objects(wanted.map(({ id }) => id));
    for (const [index, { name, mode }] of wanted.entries()) {
      const bytes = objects[index]?.bytes;
      if (bytes && mode === 0o120000) originals.set(name, { type: "link", target: String(bytes) });
      else if (bytes) originals.set(name, { type: "file", mode: mode & 0o777, bytes });
    }
    return originals;
  }

  /** The user's index knows each file's times, which saves reading them all. */
  private copyIndex(commit: string): boolean {
    const [from, to] = [path.join(this.repository.gitDir, "index"), path.join(this.gitDir, "index")];
    const stats = statsOf(from);
    if (!stats) return false;
    fs.copyFileSync(from, to);
    // Git distrusts the times of files that are as new as the index.
    fs.utimesSync(to, stats.atime, stats.mtime);
    return this.git.ask(["read-tree", "--reset", "-i", commit]) !== undefined;
  }

  /** The folders under this one that hold no file at any depth, which git does not list. */
  private emptyFolders(folder: string, full: ReadonlySet<string>): string[] {
    const ifEmpty = (name: string): string[] | undefined => {
      const found = [name];
      for (const entry of entriesOf(path.join(this.git.folder, name))) {
        const inner = entry.isDirectory() && ifEmpty(childOf(name, entry.name));
        if (!inner) return undefined;
        found.push(...inner);
      }
      return found;
    };
    return entriesOf(path.join(this.git.folder, folder)).flatMap((entry) => {
      const name = childOf(folder, entry.name);
      return (entry.isDirectory() && !full.has(name) && ifEmpty(name)) || [];
    });
  }
}
