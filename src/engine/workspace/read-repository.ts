/** Reads what git keeps besides the files: the head, the branches, the stash and the index. */
import fs from "node:fs";
import path from "node:path";
import { bodyBytes, bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { MAX_FILE_BYTES, storedContent } from "../../session/file-content.js";
import { type RepositoryState, UNFINISHED_WORK } from "../../session/repository-state.js";
import { Disk, digestOf, statsOf } from "./disk.js";
import { Git, type Repository } from "./git.js";

const MAX_REFS = 200;

/** Changes whenever the state may have. Git replaces each of these files whole, which moves its folder's time. */
export function repositoryStamp({ gitDir, commonDir }: Repository): string {
  const own = ["HEAD", "index", ...UNFINISHED_WORK].map((name) => path.join(gitDir, name));
  const refs = new Disk(commonDir).walk("refs", (name) => /^refs\/(tags|remotes\/[^/]+)\//.test(name)) ?? [];
  const shared = ["packed-refs", "reftable", "logs/refs/stash", ...refs].map((name) => path.join(commonDir, name));
  const stamps = [...own, ...shared].map(statsOf).map((stats) => `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`);
  return digestOf(stamps.join());
}

/** The state without its objects. */
export function readRepository({ top, prefix, gitDir }: Repository, redactor: Redactor): RepositoryState {
  const git = new Git(top);
  const head = git.ask(["rev-parse", "-q", "--verify", "HEAD"]);
  const branch = git.ask(["symbolic-ref", "-q", "HEAD"]);
  const patterns = ["refs/heads", "refs/stash", "refs/remotes", "refs/tags"];
  const listed = git.ask(["for-each-ref", ...patterns]) ?? "";
  const all = [...listed.matchAll(/^(\w+) \w+\t(\S+)$/gm)].map(([, id = "", name = ""]) => [name, id] as const);
  const refs = Object.fromEntries(all.filter(([name]) => name !== "refs/stash").slice(0, MAX_REFS));
  for (const name of UNFINISHED_WORK) {
    const file = path.join(gitDir, name);
    if (fs.existsSync(file)) refs[name] = fs.readFileSync(file, "utf8").split("\n")[0] ?? "";
  }

  const hasStash = all.some(([name]) => name === "refs/stash");
  const log = hasStash ? git.ask(["log", "-g", "--no-show-signature", "--pretty=%H %gs", "refs/stash", "--"]) : "";
  const stash = [...(log ?? "").matchAll(/^(\w+) (.*)$/gm)].map(([, id = "", text = ""]) => ({
    id,
    message: redactor.text(text),
  }));
  const staged = readStaged(git, head, prefix).filter((entry) => redactor.text(entry.path) === entry.path);
  return { head, branch, refs, stash: stash.reverse(), staged, objects: [] };
}

function readStaged(git: Git, head: string | undefined, prefix: string): RepositoryState["staged"] {
  const within = ["--", `:(literal)${prefix || "."}`];
  const inIndex = (flag: string) =>
    git.list(["ls-files", "-z", flag, ...within]).map((entry) => {
      const [, mode = "", id = "", stage, name = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
      return { mode, id, stage: Number(stage), path: name };
    });
  if (!head) return inIndex("--stage");
  const raw = String(git.bytes(["diff-index", "--cached", "-z", "--no-renames", head, ...within]));
  const changes = [...raw.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]*)\0/g)];
  const staged = changes.map(([, mode = "", id = "", , name = ""]) => ({ mode, id, stage: 0, path: name }));
  return changes.some((change) => change[3] === "U") ? [...staged, ...inIndex("--unmerged")] : staged;
}

/** The objects that a state needs, with all that they lead to. */
export function idsIn({ head, refs, stash, staged }: RepositoryState): string[] {
  const files = staged.filter(({ mode }) => mode.startsWith("10") || mode === "120000");
  return [...(head ? [head] : []), ...Object.values(refs), ...[...stash, ...files].map(({ id }) => id)];
}

/** The objects that a state leads to and `known` do not. None when they are too large, or one of them holds a secret. */
export function newObjects(
  { top }: Repository,
  state: RepositoryState,
  known: readonly string[],
  budgetBytes: number,
  redactor: Redactor,
): RepositoryState["objects"] {
  const old = new Set(known);
  const added = idsIn(state).filter((id) => !old.has(id));
  if (added.length === 0) return [];
  const git = new Git(top);
  const input = [...added, ...known.map((id) => `^${id}`), ""].join("\n");
  const listed = git.ask(["rev-list", "--objects", "--ignore-missing", "--stdin"], input) ?? "";
  const found = [...listed.matchAll(/^(\w+) ?(.*)$/gm)].map(([, id = "", name = ""]) => ({ id, name }));
  const sizes = [...git.sizes(found.map(({ id }) => id)).values()];
  if (sizes.some((size) => size > MAX_FILE_BYTES) || sizes.reduce((sum, size) => sum + size, 0) > budgetBytes)
    return [];

  const objects: RepositoryState["objects"] = [];
  for (const [index, object] of git.objects(found.map(({ id }) => id)).entries()) {
    if (!object) continue;
    const { id, name: listedName } = found[index] ?? {};
    const name = listedName || state.staged.find((entry) => entry.id === id)?.path;
    const { type, bytes } = object;
    const isFile = type === "blob" && name;
    const content = isFile ? storedContent(path.join(top, name), bytes, redactor) : redactor.body(bodyOf(bytes));
    // Not even the others are kept, since a tree holds the hash of each file in it.
    if (!bodyBytes(content).equals(bytes)) return [];
    objects.push({ type, content });
  }
  return objects;
}
