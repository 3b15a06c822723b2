import { chainLine, unchainLine } from "../../exporters/format/lines.js";
import type { Store } from "../../exporters/stores/store.js";
import { type Baselines, baselinesOf } from "../inspect/findings/detectors/cost-outlier.js";
import { summarize } from "../inspect/summary.js";
import type { Session } from "../session/session.js";
import { type SessionAttributes, usualAttributes } from "./attributes.js";
import { type Examined, examine } from "./findings.js";

const DOCUMENT = "indexes/sessions.json";
/** Apart from the index, so that one session's cost can be judged without reading about all the others. */
const BASELINES = "indexes/costs.json";
/** Raise the number whenever an entry would come out differently. An index of another version is then rebuilt. */
const SEED = "rewind-otel summaries 10";
/** A smaller store is quick to read, and may be a folder of fixtures that is committed. */
const MIN_SPANS = 1000;
/** A store with more sessions always gets an index. */
export const SMALL_STORE = 300;

export interface Indexed extends Examined {
  stamp: string;
  attributes: SessionAttributes;
}

/** A session in the catalog. The store knows the stamp of one that was recorded. */
type Entry = { id: string; received?: { stamp(): string } };
export type SummaryIndex = Awaited<ReturnType<typeof readSummaryIndex>>;

/** What `list` knows of each session, so that it opens only those that changed. It is only a cache. */
export async function readSummaryIndex(store: Store) {
  const stored = (await readChecked<{ entries: Indexed[] }>(store, DOCUMENT))?.entries ?? [];
  const byId = new Map(stored.map((indexed) => [indexed.summary.id, indexed]));
  const stamps = await store.stamps();
  const stampOf = ({ id, received }: Entry) => received?.stamp() ?? stamps.get(id);
  let changed = false;

  /** Nothing when the session is new or has changed, or may have been killed since. */
  function known(entry: Entry): Indexed | undefined {
    const indexed = byId.get(entry.id);
    return indexed && indexed.stamp === stampOf(entry) && indexed.summary.state !== "running" ? indexed : undefined;
  }

  async function add(entry: Entry, session: Session): Promise<Indexed> {
    const examined = examine(session, await summarize(session));
    const indexed = { stamp: stampOf(entry) ?? "", ...examined, attributes: usualAttributes(session) };
    byId.set(entry.id, indexed);
    changed ||= indexed.summary.state !== "running";
    return indexed;
  }

  /**
   * Keeps only the sessions that are `present`, and gives what they usually cost. That is saved too, unless the listing
   * stopped before it had looked at them all.
   */
  async function save(present: readonly Entry[], { isWhole = true } = {}): Promise<Baselines> {
    const entries = present.flatMap((entry) => known(entry) ?? []);
    const hasDropped = entries.length < [...byId.values()].filter(({ summary }) => summary.state !== "running").length;
    const spans = entries.reduce((sum, { summary }) => sum + summary.spans, 0);
    const isLarge = spans >= MIN_SPANS || entries.length > SMALL_STORE;
    if ((changed && isLarge) || hasDropped) await writeChecked(store, DOCUMENT, { entries });
    if (!isWhole) return {};
    const baselines = baselinesOf(entries.flatMap(({ spending }) => spending ?? []));
    if (isLarge && JSON.stringify(await readBaselines(store)) !== JSON.stringify(baselines))
      await writeChecked(store, BASELINES, { baselines });
    return baselines;
  }

  /** After an erasure, when an index of another version or one that cannot be rewritten must not stay either. */
  async function scrub(present: readonly Entry[]): Promise<void> {
    await store.documents.remove(DOCUMENT);
    await store.documents.remove(BASELINES);
    changed = true;
    await save(present);
  }

  return { known, add, save, scrub };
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
