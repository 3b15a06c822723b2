import fs from "node:fs";
import path from "node:path";
import { childOf, Disk, entriesOf, foldersAbove, type RawState, statsOf } from "./disk.js";
import { createGitDir, Git, ISOLATED, type Repository } from "./git.js";

/** Installed packages are left out even where the project does not ignore them. */
export const PACKAGES = "node_modules";
/** The folders whose changes are not followed: packages, also Python's, and its compiled code. */
export const UNTRACKED = [PACKAGES, "site-packages", "__pycache__"];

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
    fs.appendFileSync(path.join(gitDir, "info/exclude"), ["", ...UNTRACKED, ...leftOut.map(literal), ""].join("\n"));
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

  /** Gives `use` what the commit has at each of these paths, with line ends as git would write them. */
  withOriginals<T>(names: readonly string[], use: (original: (name: string) => RawState) => T): T {
    const within = names.length > 100 ? [] : names.map((name) => `:(literal)${name}`);
    const tracked = new Set(names.length > 0 ? this.git.list(["ls-files", "-z", "--", ...within]) : []);
    const folders = new Set([...tracked].flatMap(foldersAbove));
    const files = names.filter((name) => tracked.has(name));
    const copies = path.join(this.gitDir, "originals");
    try {
      if (files.length > 0)
        this.git.bytes(["checkout-index", `--prefix=${copies}/`, "-z", "--stdin"], files.join("\0"));
      const disk = new Disk(path.join(copies, this.repository.prefix));
      return use((name) => (folders.has(name) ? { type: "folder" } : disk.read(name)));
    } finally {
      fs.rmSync(copies, { recursive: true, force: true });
    }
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
