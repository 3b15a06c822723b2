import { chainLine, unchainLine } from "../../exporters/format/lines.js";
import type { Store } from "../../exporters/stores/store.js";
import { type Baselines, baselinesOf, type Spending } from "../inspect/findings/detectors/cost-outlier.js";
import { summarize } from "../inspect/summary.js";
import type { Session } from "../session/session.js";
import { type SessionAttributes, usualAttributes } from "./attributes.js";
import { type Examined, examine } from "./findings.js";

const DOCUMENT = "indexes/sessions.json";
/** Apart from the index, so that one session's cost can be judged without reading about all the others. */
const BASELINES = "indexes/costs.json";
/** Raise it whenever an entry would come out differently. The entries of another version are then made again. */
export const SUMMARY_VERSION = 11;
const SEED = `rewind-otel summaries ${SUMMARY_VERSION}`;
/** A smaller store is quick to read, and may be a folder of fixtures that is committed. */
const MIN_SPANS = 1000;
/** A store with more sessions always gets an index. */
export const SMALL_STORE = 300;

export interface Indexed extends Examined {
  attributes: SessionAttributes;
}

type Stamped = Indexed & { stamp: string };

export type SummaryIndex = Awaited<ReturnType<typeof readSummaryIndex>>;

export async function indexedOf(session: Session): Promise<Indexed> {
  return { ...examine(session, await summarize(session)), attributes: usualAttributes(session) };
}

/** What `list` knows of each recorded session, so that it opens only those that changed. It is only a cache. */
export async function readSummaryIndex(store: Store) {
  const [stored, stamps] = await Promise.all([readChecked<{ entries: Stamped[] }>(store, DOCUMENT), store.stamps()]);
  const byId = new Map(stored?.entries.map((indexed) => [indexed.summary.id, indexed]));
  let changed = false;

  /** Nothing when the session is new or has changed, or may have been killed since. */
  function known(id: string): Indexed | undefined {
    const indexed = byId.get(id);
    return indexed && indexed.stamp === stamps.get(id) && indexed.summary.state !== "running" ? indexed : undefined;
  }

  async function add(id: string, session: Session): Promise<Indexed> {
    const indexed = { stamp: stamps.get(id) ?? "", ...(await indexedOf(session)) };
    byId.set(id, indexed);
    changed ||= indexed.summary.state !== "running";
    return indexed;
  }

  /** Keeps only the sessions that are still there, and gives them. */
  async function save(): Promise<Indexed[]> {
    const entries = [...stamps.keys()].flatMap((id) => known(id) ?? []);
    const hasDropped = entries.length < [...byId.values()].filter(({ summary }) => summary.state !== "running").length;
    if ((changed && isLarge(entries)) || hasDropped) await writeChecked(store, DOCUMENT, { entries });
    return entries;
  }

  /** After an erasure, when an index of another version or one that cannot be rewritten must not stay either. */
  async function scrub(): Promise<void> {
    await store.documents.remove(DOCUMENT);
    await store.documents.remove(BASELINES);
    changed = true;
    await save();
  }

  return { ids: [...stamps.keys()], known, add, save, scrub };
}

function isLarge(entries: Indexed[], others = 0): boolean {
  return (
    entries.reduce((sum, { summary }) => sum + summary.spans, 0) >= MIN_SPANS || entries.length + others > SMALL_STORE
  );
}

/** What the store's sessions usually cost, from all that are recorded and what the received ones spent. */
export async function saveBaselines(store: Store, recorded: Indexed[], received: Spending[]): Promise<Baselines> {
  const baselines = baselinesOf([...recorded.flatMap(({ spending }) => spending ?? []), ...received]);
  const saved = await readBaselines(store);
  if ((saved || isLarge(recorded, received.length)) && JSON.stringify(saved) !== JSON.stringify(baselines))
    await writeChecked(store, BASELINES, { baselines });
  return baselines;
}

export async function readBaselines(store: Store): Promise<Baselines | undefined> {
  return (await readChecked<{ baselines: Baselines }>(store, BASELINES))?.baselines;
}

/** Summaries hold paths, so the index of a store that was moved does not count. */
async function readChecked<Value>(store: Store, name: string): Promise<Value | undefined> {
  const checked = unchainLine(SEED + store.location, (await store.documents.read(name).catch(() => undefined)) ?? "");
  return checked && JSON.parse(checked.json);
}

/** A store that cannot be written is read again each time. */
async function writeChecked(store: Store, name: string, value: object): Promise<void> {
  await store.documents.write(name, chainLine(SEED + store.location, JSON.stringify(value)).text).catch(() => {});
}
