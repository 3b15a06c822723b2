/** Finds the session that a user names. */
import path from "node:path";
import { describeDamage, readSessionFiles } from "../../exporters/format/session-reader.js";
import { openStore } from "../../exporters/stores/open-store.js";
import { isS3Url, parseS3Url } from "../../exporters/stores/s3/address.js";
import { isSessionId } from "../../exporters/stores/session-id.js";
import type { Store } from "../../exporters/stores/store.js";
import type { Advice } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import { candidateList, nearNames } from "../base/near-names.js";
import { APIS } from "../providers/registry.js";
import { readSession, type Session } from "../session/session.js";
import { type Catalog, type CatalogEntry, newestFirst, readCatalog } from "./catalog.js";
import { looksLikePath, readSessionPath } from "./locate-path.js";

const LIST: Advice = { operation: "list", input: {} };
const RECORD: Advice = { operation: "record", input: { command: ["node", "agent.js"] } };
const TRACE_ID = /^[0-9a-f]{32}$/i;

/**
 * Opens a folder, a segment, a pack, an id or its unique prefix, a trace id, `latest` or `latest-fork`. A whole id wins
 * over a path of the same name, and a path over the rest. An altered session opens too: see `refuseAltered`.
 */
export async function openSession(selector: string, store: Store): Promise<Session> {
  if (selector === "latest" || selector === "latest-fork") return openLatest(store, selector === "latest-fork");
  if (selector === "") throw new RewindError("BAD_INPUT", "The session name is empty.", { next: LIST });
  if (isS3Url(selector)) return openRemote(selector);
  const direct = (await store.read(selector)) ?? (isSessionId(selector) ? undefined : await readSessionPath(selector));
  if (direct) return readSession(direct, APIS);

  const catalog = await readCatalog(store, { ...lookupOf(selector), prefix: selector });
  const named = catalog.entries.find(({ id }) => id === selector);
  if (named) return named.open();
  const files = await readSessionPath(selector);
  if (files) return readSession(files, APIS);

  const [match, ...others] = await candidates(selector, catalog, store);
  if (match === undefined) throw notFound(selector, await readCatalog(store), store);
  if (others.length === 0) return match.open();
  const ids = [match, ...others].map(({ id }) => id).sort();
  const isPrefix = ids.every((id) => id.startsWith(selector));
  const message = `"${selector}" ${isPrefix ? "begins" : "belongs to"} ${ids.length} session ids:${candidateList(ids)}`;
  throw new RewindError("AMBIGUOUS", message, { next: isPrefix ? "Type more of the id." : "Give one of those ids." });
}

function openRemote(selector: string): Promise<Session> {
  const { url, prefix } = parseS3Url(selector);
  if (prefix === "") throw noSession(`${url} is a store, not a session.`, { ...LIST, input: { store: url } });
  const slash = url.lastIndexOf("/");
  return openSession(url.slice(slash + 1), openStore(url.slice(0, slash)));
}

async function candidates(selector: string, catalog: Catalog, store: Store): Promise<CatalogEntry[]> {
  const named = await byOtherName(selector, catalog, store);
  return named.length > 0 ? named : catalog.entries.filter(({ id }) => id.startsWith(selector));
}

export function lookupOf(name: string): { names: string[] } {
  return { names: [name, name.toLowerCase()] };
}

/** The sessions that hold a trace of this id, or else that were received under this name. */
export async function byOtherName(name: string, { entries }: Catalog, store: Store): Promise<CatalogEntry[]> {
  const traceId = TRACE_ID.test(name) ? name.toLowerCase() : undefined;
  const recorded: CatalogEntry[] = [];
  for (const entry of entries) {
    if (traceId && !entry.received && (await holdsTrace(entry.id, traceId, store))) recorded.push(entry);
  }
  const kinds = [
    recorded,
    entries.filter(({ received }) => traceId && received?.traceIds.includes(traceId)),
    entries.filter(({ received }) => received?.distinctId === name || received?.label === name),
  ];
  return kinds.find((found) => found.length > 0) ?? [];
}

/** Searching the bytes first avoids parsing every session in the store. */
async function holdsTrace(id: string, traceId: string, store: Store): Promise<boolean> {
  const files = await store.read(id);
  if (!files?.segments.some(({ bytes }) => bytes.includes(traceId))) return false;
  return readSessionFiles(files).spans.some((span) => span.traceId === traceId);
}

async function openLatest(store: Store, fork: boolean): Promise<Session> {
  // In a bucket each header costs two requests. In a folder the index would cost more to load than it saves.
  const index = store.isRemote ? await (await import("./summary-index.js")).readSummaryIndex(store) : undefined;
  const tried = new Set<string>();
  for (let newest = 64; ; newest *= 64) {
    const catalog = await readCatalog(store, { newest });
    for (const { entry } of (await newestFirst(catalog.entries, store, index)).slice(0, newest)) {
      const session = tried.has(entry.id) ? undefined : await entry.open();
      if (session && (session.facts.parent !== undefined) === fork) return session;
      tried.add(entry.id);
    }
    if (catalog.entries.length >= newest) continue;
    if (tried.size > 0) throw noSession(`There are ${fork ? "no" : "only"} forks in ${store.location}.`);
    throw noSession(`There are no sessions in ${store.location}.${damageNote(catalog)}`, RECORD);
  }
}

function notFound(selector: string, catalog: Catalog, store: Store): RewindError {
  const error = (message: string, next?: Advice) => noSession(message + damageNote(catalog), next);
  const isPath = looksLikePath(selector) || !isSessionId(selector);
  if (isPath) return error(`There is no session at ${selector}: no such file or folder.`);
  const missing = `There is no session "${selector}" in ${store.location}`;
  const ids = catalog.entries.map(({ id }) => id);
  if (ids.length === 0) return error(`${missing}, which holds no sessions.`, RECORD);
  const near = nearNames(selector, ids);
  return error(near.length > 0 ? `${missing}. Did you mean:${candidateList(near)}` : `${missing}.`);
}

function damageNote({ damage: [damage] }: Catalog): string {
  return damage ? `\nIt may have been lost with received spans that are damaged: ${describeDamage(damage)}.` : "";
}

function noSession(message: string, next = LIST): RewindError {
  return new RewindError("SESSION_NOT_FOUND", message, { next });
}

/** What to type to open this session again: its id when it is in the store, else its path. */
export function selectorOf({ id, location, files }: Session, store: Store): string {
  if (files.received || (isSessionId(id) && location === store.locationOf(id))) return id;
  if (isS3Url(location)) return location;
  const relative = path.relative(process.cwd(), location);
  return relative.startsWith("..") ? location : `.${path.sep}${relative}`;
}
