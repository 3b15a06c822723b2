/** Gives a workspace a git repository of its own, which has no remote and no hook. */
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { deflateSync } from "node:zlib";
import { bodyBytes } from "../../../exporters/body.js";
import { type RepositoryState, UNFINISHED_WORK } from "../../session/repository-state.js";
import { Disk } from "./disk.js";
import { createGitDir, Git, ISOLATED, type Repository } from "./git.js";
import { putFile } from "./put.js";
import { idsIn } from "./read-repository.js";

/** A larger repository's objects are read where they are. */
const MAX_COPIED = { paths: 3000, bytes: 32 * 1024 * 1024 };

export function workspaceGit(top: string): Git {
  return new Git(top, { ...ISOLATED, GIT_DIR: path.join(top, ".git"), GIT_WORK_TREE: top });
}

export function initRepository(top: string, like: Repository | undefined, someId: string | undefined): void {
  const gitDir = path.join(top, ".git");
  createGitDir(gitDir, like, someId?.length === 64);
  const objects = like && new Disk(path.join(like.commonDir, "objects"));
  const names = objects?.walk("", () => false, MAX_COPIED.paths);
  if (!objects || !names || names.includes("info/alternates")) return;
  const files = names.filter((name) => !name.startsWith("info/") && objects.stats(name)?.isFile());
  if (files.reduce((sum, name) => sum + (objects.stats(name)?.size ?? 0), 0) > MAX_COPIED.bytes) return;
  for (const name of files) {
    const copy = path.join(gitDir, "objects", name);
    fs.mkdirSync(path.dirname(copy), { recursive: true });
    fs.copyFileSync(path.join(objects.root, name), copy, fs.constants.COPYFILE_FICLONE);
  }
  fs.rmSync(path.join(gitDir, "objects/info/alternates"));
}

/**
 * Puts the repository in the last of these states. False when an object that this needs is nowhere to be found. `indexed`
 * is the commit that its index holds, if known: git would read every file again that was written just now.
 */
export function restoreRepository(top: string, states: readonly RepositoryState[], indexed?: string): boolean {
  const state = states.at(-1);
  if (!state) return true;
  const { head, branch, refs, staged } = state;
  const [git, gitDir] = [workspaceGit(top), path.join(top, ".git")];
  const [someId] = idsIn(state);
  if (!fs.existsSync(gitDir)) initRepository(top, undefined, someId);
  for (const object of states.flatMap(({ objects }) => objects)) writeObject(gitDir, object, someId?.length === 64);
  const present = git.sizes(idsIn(state));
  if (!idsIn({ ...state, refs: {}, stash: [] }).every((id) => present.has(id))) return false;

  const put = (name: string, text?: string) => putFile(gitDir, name, text ? Buffer.from(`${text}\n`) : undefined);
  for (const name of ["refs", "packed-refs", "logs/refs/stash", ...UNFINISHED_WORK]) put(name);
  fs.mkdirSync(path.join(gitDir, "refs"));
  for (const [name, id] of Object.entries(refs)) if (present.has(id)) put(name, id);
  if (branch && head) put(branch, head);
  put("HEAD", branch ? `ref: ${branch}` : (head ?? "ref: refs/heads/main"));

  const stash = state.stash.filter(({ id }) => present.has(id));
  const log = stash.map(({ id, message }, index) => {
    return `${stash[index - 1]?.id ?? "0".repeat(id.length)} ${id} stash <stash> 1 +0000\t${message}`;
  });
  put("refs/stash", stash.at(-1)?.id);
  put("logs/refs/stash", log.join("\n"));

  if (!head || head !== indexed) git.bytes(head ? ["read-tree", "--reset", "-i", head] : ["read-tree", "--empty"]);
  const entries = staged.map(({ mode, id, stage, path }) => `${mode} ${id} ${stage}\t${path}\0`);
  if (entries.length > 0) git.bytes(["update-index", "-z", "--index-info"], entries.join(""));
  return true;
}

/** An object is named after its content, so a session cannot replace one that the repository has. */
function writeObject(gitDir: string, { type, content }: RepositoryState["objects"][number], isSha256: boolean): void {
  const bytes = bodyBytes(content);
  const whole = Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]);
  const id = createHash(isSha256 ? "sha256" : "sha1")
    .update(whole)
    .digest("hex");
  putFile(gitDir, `objects/${id.slice(0, 2)}/${id.slice(2)}`, deflateSync(whole), 0o444);
}
