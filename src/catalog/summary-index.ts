import { chainLine, unchainLine } from "../../exporters/format/lines.js";
import type { Store } from "../../exporters/stores/store.js";
import { type SessionSummary, summarize } from "../inspect/summary.js";
import type { Session } from "../session/session.js";
import { type SessionAttributes, usualAttributes } from "./attributes.js";

const DOCUMENT = "indexes/sessions.json";
/** Raise the number whenever an entry would come out differently. An index of another version is then rebuilt. */
const SEED = "rewind-otel summaries 7";
/** A smaller store is quick to read, and may be a folder of fixtures that is committed. */
const MIN_SPANS = 1000;

export interface Indexed {
  stamp: string;
  summary: SessionSummary;
  attributes: SessionAttributes;
}

/** A session in the catalog. The store knows the stamp of one that was recorded. */
type Entry = { id: string; received?: { stamp(): string } };
export type SummaryIndex = Awaited<ReturnType<typeof readSummaryIndex>>;

/** What `list` knows of each session, so that it opens only those that changed. It is only a cache. */
export async function readSummaryIndex(store: Store) {
  // Summaries hold paths, so the index of a store that was moved does not count.
  const seed = SEED + store.location;
  const checked = unchainLine(seed, (await store.documents.read(DOCUMENT).catch(() => undefined)) ?? "");
  const stored: Indexed[] = checked ? JSON.parse(checked.json).entries : [];
  const byId = new Map(stored.map((indexed) => [indexed.summary.id, indexed]));
  const stamps = await store.stamps();
  const stampOf = ({ id, received }: Entry) => received?.stamp() ?? stamps.get(id);
  let changed = false;

  /** Nothing when the session is new, or has changed. */
  function known(entry: Entry): Indexed | undefined {
    const indexed = byId.get(entry.id);
    return indexed && indexed.stamp === stampOf(entry) ? indexed : undefined;
  }

  async function add(entry: Entry, session: Session): Promise<Indexed> {
    const summary = await summarize(session);
    const indexed = { stamp: stampOf(entry) ?? "", summary, attributes: usualAttributes(session) };
    byId.set(entry.id, indexed);
    changed = true;
    return indexed;
  }

  /** Keeps only the sessions that are `present`. A store that cannot be written is read again each time. */
  async function save(present: readonly Entry[]): Promise<void> {
    const entries = present.flatMap((entry) => known(entry) ?? []);
    const hasDropped = entries.length < byId.size;
    const isWorthIt = changed && entries.reduce((spans, { summary }) => spans + summary.spans, 0) >= MIN_SPANS;
    if (!isWorthIt && !hasDropped) return;
    await store.documents.write(DOCUMENT, chainLine(seed, JSON.stringify({ entries })).text).catch(() => {});
  }

  /** After an erasure, when an index of another version or one that cannot be rewritten must not stay either. */
  async function scrub(present: readonly Entry[]): Promise<void> {
    await store.documents.remove(DOCUMENT);
    changed = true;
    await save(present);
  }

  return { known, add, save, scrub };
}
