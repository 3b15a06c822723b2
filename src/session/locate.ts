import path from "node:path";
import { RewindError } from "../../exporters/errors.js";
import { isSessionId } from "../../exporters/stores/session-id.js";
import type { Store } from "../../exporters/stores/store.js";
import { commandLine } from "./command-line.js";
import { looksLikePath, readSessionPath } from "./locate-path.js";
import { candidateList, nearNames } from "./near-names.js";
import { readSession, type Session } from "./session.js";

/**
 * Opens a folder, a segment, a pack, an id or its unique prefix, `latest` or `latest-fork`. A whole id wins over a
 * path of the same name, and a path over a prefix. An altered session opens too: see `refuseAltered`.
 */
export async function openSession(selector: string, store: Store): Promise<Session> {
  if (selector === "latest" || selector === "latest-fork") return openLatest(store, selector === "latest-fork");
  if (selector === "") throw new RewindError("BAD_INPUT", "The session name is empty.", { next: commandLine("list") });
  const files = (await store.read(selector)) ?? (await readSessionPath(selector));
  if (files) return readSession(files);

  const ids = await store.list();
  const [match, ...others] = ids.filter((id) => id.startsWith(selector));
  if (match === undefined) throw notFound(selector, ids, store);
  if (others.length > 0) {
    const message = `"${selector}" begins ${others.length + 1} session ids:${candidateList([match, ...others])}`;
    throw new RewindError("AMBIGUOUS", message, { next: "Type more of the id." });
  }
  return openStored(match, store);
}

export async function openStored(id: string, store: Store): Promise<Session> {
  const files = await store.read(id);
  if (!files) throw notFound(id, await store.list(), store);
  return readSession(files);
}

/** Reads only headers. A session whose header cannot be read comes last. */
export async function idsNewestFirst(store: Store): Promise<string[]> {
  const dated: { id: string; time: number }[] = [];
  for (const id of await store.list()) {
    const header = await store.header(id).catch(() => undefined);
    dated.push({ id, time: Date.parse(String(header?.createdAt)) || 0 });
  }
  return dated.sort((a, b) => b.time - a.time || b.id.localeCompare(a.id)).map(({ id }) => id);
}

async function openLatest(store: Store, fork: boolean): Promise<Session> {
  const ids = await idsNewestFirst(store);
  for (const id of ids) {
    const session = await openStored(id, store);
    if ((session.facts.parent !== undefined) === fork) return session;
  }
  if (ids.length === 0) throw emptyStore(`There are no sessions in ${store.location}.`);
  const message = fork ? `There are no forks in ${store.location}.` : `There are only forks in ${store.location}.`;
  throw new RewindError("SESSION_NOT_FOUND", message, { next: commandLine("list") });
}

function notFound(selector: string, ids: string[], store: Store): RewindError {
  const next = commandLine("list");
  if (looksLikePath(selector) || !isSessionId(selector)) {
    return new RewindError("SESSION_NOT_FOUND", `There is no session at ${selector}: no such file or folder.`, {
      next,
    });
  }
  const missing = `There is no session "${selector}" in ${store.location}`;
  if (ids.length === 0) return emptyStore(`${missing}, which holds no sessions.`);
  const near = nearNames(selector, ids);
  const hint = near.length > 0 ? ` Did you mean:${candidateList(near)}` : "";
  return new RewindError("SESSION_NOT_FOUND", `${missing}.${hint}`, { next });
}

function emptyStore(message: string): RewindError {
  return new RewindError("SESSION_NOT_FOUND", message, { next: commandLine("record", "--", "node", "agent.js") });
}

/** What to type to open this session again: its id when it is in the store, else its path. */
export function selectorOf({ id, location }: Session, store: Store): string {
  if (location === path.join(store.location, id)) return id;
  const relative = path.relative(process.cwd(), location);
  return relative.startsWith("..") ? location : `.${path.sep}${relative}`;
}
