/** Makes a copy of a project as it stood after some step of a session. The real folder is only read. */

import fs from "node:fs";
import path from "node:path";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import type { ProjectEvent } from "../../session/changes.js";
import type { Roots } from "../../session/roots.js";
import { Copier, type CopyState } from "./copier.js";
import { Disk, statsOf } from "./disk.js";
import { findRepository, folderWithGit, Git, type Repository } from "./git.js";
import { baseOf, repositoryStates, statesAfter, statesBefore } from "./history.js";
import { type Mount, safeTarget } from "./links.js";
import { linkPackagesAbove, notInGit } from "./not-in-git.js";
import { putFile, realFolder } from "./put.js";
import { StateWriter } from "./state-writer.js";
import { initRepository, restoreRepository, workspaceGit } from "./write-repository.js";

export interface WorkspacePlan {
  /** The whole history, with a base. */
  events: readonly ProjectEvent[];
  /** The last step whose changes the workspace is to have. */
  step: number;
  roots: Roots;
  redactor: Redactor;
  /** A real path that does not exist yet. The copy is made inside it. */
  into: string;
  /** Real paths that are never copied, such as the store. */
  ours: readonly string[];
  /** Leave out ignored files, and make no link to the rest of the repository. */
  projectOnly?: boolean;
}

export interface Workspace {
  /** The project's copy, and that of the repository around it. */
  folder: string;
  top: string;
  /** The real project that it was made from. */
  today: string;
  copy: CopyState;
  warnings: string[];
  /** Sentences about the files that it should have and does not. */
  missing: string[];
}

/** Throws when it cannot be made. The error's message is a clause that says why. */
export function makeWorkspace(plan: WorkspacePlan): Workspace {
  const { step, roots, redactor, into, projectOnly } = plan;
  const events = plan.events.filter(({ note }) => !note.ignored);
  if (events.some(({ note }) => note.broken))
    throw new RewindError("INTEGRITY", "the session lacks some of its changes");
  const past = events.filter((event) => event.step <= step);
  const { commit, prefix } = baseOf(events) ?? {};
  const repository = prefix === undefined ? findRepository(roots.actual.project) : repositoryWith(commit, roots);
  const realTop = prefix !== undefined && repository ? repository.top : roots.actual.project;
  const top = path.join(into, path.basename(realTop) || "project");
  const inRepository = repository ? (prefix ?? "") : "";
  const [today, folder] = [path.resolve(realTop, inRepository), path.resolve(top, inRepository)];
  const mounts: Mount[] = [projectOnly ? [today, folder] : [realTop, top]];

  const states = statesAfter(past);
  const later = statesBefore(events.filter((event) => event.step > step));
  const known = [...new Map([...later, ...states])].filter(([, { type }]) => type !== "folder");
  const skipped = [...plan.ours, into, ...known.map(([name]) => path.join(today, name))];
  const copy: CopyState = { mounts, skipped, waiting: [], files: 0, bytes: 0 };
  const copier = new Copier(copy);
  const gitStates = repositoryStates(past);
  const head = gitStates.at(-1)?.head;

  fs.mkdirSync(top, { recursive: true });
  // The temporary folder may itself be in a repository, which git would otherwise find from a workspace that has none.
  if (folderWithGit(into)) fs.writeFileSync(path.join(into, ".git"), "gitdir: none\n");
  const hasGit = prefix !== undefined || gitStates.length > 0;
  if (hasGit) initRepository(top, repository?.top === realTop ? repository : undefined, commit ?? head);
  const moved = commit && repository ? checkOut(commit, repository, top, copier, mounts) : [];
  realFolder(top, inRepository.split("/").filter(Boolean), true);

  // The commit has what came before for its own files. For the others, today's folder has what came after.
  const disk = new Disk(folder);
  for (const [name, state] of later) if (!states.has(name) && !disk.stats(name)) states.set(name, state);
  const writer = new StateWriter({ folder, today, mounts, roots, redactor, head });
  writer.write(states);
  const { warnings, missing } = writer;

  const isRestored = restoreRepository(top, gitStates, repository && commit);
  if (prefix === undefined) copy.waiting.push([today, folder]);
  if (!projectOnly) linkPackagesAbove(realTop, into, mounts);
  copier.begin(prefix === undefined ? [] : notInGit([realTop, top], projectOnly));
  // Otherwise git would put the links to the real folder back.
  if (moved.length > 0) workspaceGit(top).ask(["update-index", "-z", "--skip-worktree", "--stdin"], moved.join("\0"));
  if (!isRestored) {
    fs.rmSync(path.join(top, ".git"), { recursive: true });
    warnings.push("The workspace is no git repository, since what had been committed or staged by then is gone.");
  }
  return { folder, top, today, copy, warnings, missing };
}

/** A recorded folder may be anywhere, so it counts only if it proves itself by having the commit. */
function repositoryWith(commit: string | undefined, { actual, recorded }: Roots): Repository | undefined {
  if (new Git(actual.project).ask(["version"]) === undefined)
    throw new RewindError("CONFIGURATION", "git is not installed");
  if (!commit) return findRepository(actual.project);
  for (const folder of [actual.project, recorded.project].filter((one) => path.isAbsolute(one))) {
    const repository = findRepository(folder);
    if (repository && new Git(folder).ask(["cat-file", "-e", `${commit}^{commit}`]) !== undefined) return repository;
  }
  const why = `the run began at commit ${commit.slice(0, 12)}, and ${actual.project} is in no repository that has it`;
  throw new RewindError("BAD_INPUT", why);
}

/** Writes the commit's files, and gives the links among them that had to be changed. */
function checkOut(commit: string, real: Repository, top: string, copier: Copier, mounts: Mount[]): string[] {
  const git = workspaceGit(top);
  const entries = git.list(["ls-tree", "-r", "-l", "-z", commit]).map((entry) => {
    const [, mode, id, size, name = ""] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(entry) ?? [];
    return { mode, id, size: Number(size) || 0, name };
  });
  copier.count(
    entries.length,
    entries.reduce((sum, { size }) => sum + size, 0),
  );
  git.bytes(["read-tree", "--reset", "-u", commit]);

  // We run no filter, such as that of Git LFS, so a file that needs one is taken as it has been filtered already.
  const filtered = new Set(filteredFiles(real));
  const today = new Disk(real.top);
  for (const { id, name } of entries) {
    const stats = filtered.has(`${id} ${name}`) ? today.stats(name) : undefined;
    if (!stats?.isFile()) continue;
    copier.count(0, stats.size);
    putFile(top, name, fs.readFileSync(path.join(real.top, name)), stats.mode);
  }

  return entries.flatMap(({ mode, name }) => {
    if (mode !== "120000") return [];
    const link = path.join(top, name);
    if (!statsOf(link)?.isSymbolicLink()) return [];
    const target = fs.readlinkSync(link);
    const safe = safeTarget([path.join(real.top, name), link], target, mounts, true);
    if (safe === target) return [];
    fs.unlinkSync(link);
    if (safe !== undefined) fs.symlinkSync(safe, link);
    return name;
  });
}

function filteredFiles({ top }: Repository): string[] {
  const git = new Git(top);
  const filters = git
    .ask(["config", "--name-only", "--get-regexp", String.raw`^filter\.`])
    ?.match(/(?<=^filter\.)[\w-]+/gm);
  const patterns = [...new Set(filters)].map((name) => `:(attr:filter=${name})`);
  const entries = patterns.length > 0 ? git.list(["ls-files", "-s", "-z", "--", ...patterns]) : [];
  return entries.map((entry) => entry.replace(/^\d+ (\w+) \d\t/, "$1 "));
}
