/** Finds all that belongs to some sessions: their forks, the results made from them, and their spans in no session. */
import { RESULT_FOLDERS } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { RewindError } from "../../base/errors.js";
import { groupBy } from "../../base/groups.js";
import { asObject, asObjects, parseJson } from "../../base/json.js";
import { labelOf } from "../../conventions/labels.js";
import type { SessionSummary } from "../../inspect/summary.js";
import { type ListFilter, strayTest } from "../list-filter.js";
import { listSessions } from "../listing.js";
import { type Erasure, readMarks } from "../received/erasure-marks.js";
import { readInbox } from "../received/received-sessions.js";
import { inboxPath } from "../received/segments.js";

/** The fields by which a result names a session. */
const SESSION_FIELDS = ["session", "sessionId", "child"];

export interface Deletion {
  /** Newest first, with forks under their parents. */
  sessions: { id: string; forkOf: string | null }[];
  documents: string[];
  /** What may hold more of what was asked for, and stays. */
  kept: { id: string; reason: string }[];
}

export type Deleted = Deletion & { dryRun: boolean };

/** Chooses the sessions that have one of these ids, if any are given, and pass the filter. */
export async function planDeletion(store: Store, ids: readonly string[], filter: ListFilter) {
  const all = await listSessions(store);
  const inbox = await readInbox(store);
  const received = new Map(inbox.sessions.map((session) => [session.id, session]));
  const stored = await store.list();
  const namesOf = (id: string) => [id, received.get(id)?.label ?? id];
  const marks = await readMarks(store);
  const known = [...stored, ...received.keys(), ...marks.received, ...marks.recorded.map(({ id }) => id)];
  refuseUnknown(ids, new Set(known.flatMap(namesOf)), store);

  const isFiltered = Object.values(filter).some((value) => value !== undefined);
  const passing = isFiltered ? await listSessions(store, filter) : undefined;
  const candidates = passing ? passing.sessions.map(({ id }) => id) : [...stored, ...received.keys()];
  const chosen = new Set(candidates.filter((id) => ids.length === 0 || namesOf(id).some((name) => ids.includes(name))));
  addForks(chosen, all.sessions, ids);

  const kept = [...(passing?.unreadable ?? [])].filter(({ id }) => !chosen.has(id));
  for (const id of chosen) {
    // Copying the rest of a damaged segment would make it look intact.
    const damaged = inbox.holders(received.get(id)?.traceIds ?? []).find(({ damage }) => damage);
    if (!damaged) continue;
    kept.push({ id, reason: `it has spans in ${inboxPath(damaged.name)}, which is damaged. Delete that file first` });
    chosen.delete(id);
  }

  const labels = new Set([...chosen].flatMap(namesOf));
  const isTheirs = ids.length === 0 ? strayTest(filter) : () => false;
  const inSessions = new Set(inbox.sessions.flatMap(({ traceIds }) => traceIds));
  const strays: string[] = [];
  const outside = inbox.traces.flatMap(({ traceId }) => (inSessions.has(traceId) ? [] : traceId));
  for await (const [{ traceIds }, { spans }] of inbox.read(outside)) {
    const isDamaged = inbox.holders(traceIds).some(({ damage }) => damage);
    if (!isDamaged && (labels.has(labelOf(spans) ?? "") || isTheirs(spans))) strays.push(...traceIds);
  }

  const recorded = await mapConcurrently(
    stored.filter((id) => chosen.has(id)),
    async (id) => ({ id, createdAt: (await store.header(id))?.createdAt }),
  );
  const erasure: Erasure = {
    recorded,
    received: [...chosen].filter((id) => received.has(id)),
    traceIds: [...[...chosen].flatMap((id) => received.get(id)?.traceIds ?? []), ...strays],
    documents: await resultsOf(chosen, store),
  };
  const parents = new Map(all.sessions.map(({ id, parent }) => [id, parent?.id ?? null]));
  const inOrder = [...new Set([...parents.keys(), ...chosen])].filter((id) => chosen.has(id));
  const sessions = inOrder.map((id) => ({ id, forkOf: parents.get(id) ?? null }));
  return { erasure, deletion: { sessions, documents: erasure.documents, kept } satisfies Deletion };
}

/** A prefix will not do here: a slip of one letter would delete another session. */
function refuseUnknown(ids: readonly string[], known: Set<string>, store: Store): void {
  const unknown = ids.find((id) => !known.has(id));
  if (unknown === undefined) return;
  const message = `There is no session "${unknown}" in ${store.location}, so nothing was deleted. Give its whole id.`;
  throw new RewindError("SESSION_NOT_FOUND", message, { next: { operation: "list", input: {} } });
}

/** A fork that is older than a session of its parent's name comes from an earlier one, unless that name was asked for. */
function addForks(chosen: Set<string>, all: SessionSummary[], asked: readonly string[]): void {
  const forks = groupBy(all, ({ parent }) => parent?.id);
  const createdAt = new Map(all.map((summary) => [summary.id, summary.createdAt]));
  for (const id of chosen) {
    for (const fork of forks.get(id) ?? [])
      if (asked.includes(id) || fork.createdAt >= (createdAt.get(id) ?? "")) chosen.add(fork.id);
  }
}

async function resultsOf(ids: Set<string>, store: Store): Promise<string[]> {
  const names =
    ids.size > 0 ? (await mapConcurrently(RESULT_FOLDERS, (folder) => store.documents.list(folder))).flat() : [];
  const namesOne = (value: unknown): boolean => {
    if (typeof value !== "object" || value === null) return false;
    const fields = asObject(value);
    const named = [...SESSION_FIELDS.map((field) => fields[field]), ...asObjects(fields.sessions).map(({ id }) => id)];
    return named.some((id) => ids.has(id as string)) || Object.values(value).some(namesOne);
  };
  const found = await mapConcurrently(names, async (name) => {
    const text = (await store.documents.read(name)) ?? "";
    const result = parseJson(text);
    // One that is damaged may still hold their text.
    return (result ? namesOne(result) : [...ids].some((id) => text.includes(`"${id}"`))) ? [name] : [];
  });
  return found.flat();
}
