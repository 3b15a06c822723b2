/** The state of a project's git repository, as a `changes` note holds it. */
import { asBody, type Body } from "../../exporters/body.js";
import { asObject, asObjects, asString, isObject } from "../base/json.js";
import { isProjectPath } from "./changes.js";

export interface RepositoryState {
  /** Absent before the first commit. */
  head?: string;
  /** As in `refs/heads/main`. Absent when the head is detached. */
  branch?: string;
  /** Branches and tags, and `MERGE_HEAD` and its like. */
  refs: Record<string, string>;
  /** Oldest first. */
  stash: { id: string; message: string }[];
  /** Where the index differs from the head. A mode of zeros is a deletion, and a stage above 0 a conflict. */
  staged: { mode: string; id: string; stage: number; path: string }[];
  /** The objects that are new since the state before. They are left out when they are too large, or hold a secret. */
  objects: { type: string; content: Body }[];
}

/** What a run began with. With no `prefix` the project was outside git. */
export interface Base {
  commit?: string;
  /** The project's place in its repository, as in `packages/app/`. */
  prefix?: string;
}

export const UNFINISHED_WORK = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

/** All of these values reach git's command line or its folder, so anything that is not plainly one is dropped. */
export function readRepositoryState(value: unknown): RepositoryState | undefined {
  if (!isObject(value)) return undefined;
  const refs = Object.entries(asObject(value.refs)).filter(
    (ref): ref is [string, string] => (isRef(ref[0]) || UNFINISHED_WORK.includes(ref[0])) && isId(ref[1]),
  );
  return {
    head: isId(value.head) ? value.head : undefined,
    branch: isRef(value.branch) ? value.branch : undefined,
    refs: Object.fromEntries(refs),
    stash: asObjects(value.stash).flatMap(({ id, message }) =>
      isId(id) ? { id, message: (asString(message) ?? "").replace(/\p{Cc}/gu, " ") } : [],
    ),
    staged: asObjects(value.staged).flatMap(({ mode, id, stage, path }) => {
      const isValid = /^\d{6}$/.test(String(mode)) && /^[0-3]$/.test(String(stage)) && typeof path === "string";
      return isValid && isId(id) && isProjectPath(path) ? { mode: String(mode), id, stage: Number(stage), path } : [];
    }),
    objects: asObjects(value.objects).flatMap(({ type, content }) => {
      const body = asBody(content);
      return body && typeof type === "string" && /^(blob|tree|commit|tag)$/.test(type) ? { type, content: body } : [];
    }),
  };
}

export function readBase(value: unknown): Base | undefined {
  if (!isObject(value)) return undefined;
  const { commit, prefix } = value;
  const isPrefix =
    prefix === "" || (typeof prefix === "string" && prefix.endsWith("/") && isProjectPath(prefix.slice(0, -1)));
  return isPrefix ? { commit: isId(commit) ? commit : undefined, prefix } : {};
}

function isId(value: unknown): value is string {
  return typeof value === "string" && /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(value);
}

function isRef(value: unknown): value is string {
  if (typeof value !== "string" || !/^refs\/(heads|tags|remotes)\//.test(value)) return false;
  return isProjectPath(value) && !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\.|\.lock(\/|$)|\.$/u.test(value);
}
