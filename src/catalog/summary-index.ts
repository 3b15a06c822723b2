import { chainLine, unchainLine } from "../../exporters/format/lines.js";
import type { Store } from "../../exporters/stores/store.js";
import { type SessionSummary, summarize } from "../inspect/summary.js";
import { type SessionAttributes, usualAttributes } from "./attributes.js";
import type { CatalogEntry } from "./catalog.js";

const DOCUMENT = "indexes/sessions.json";
/** Raise the number whenever an entry would come out differently. An index of another version is then rebuilt. */
const SEED = "rewind-otel summaries 2";
/** A smaller store is quick to read, and may be a folder of fixtures that is committed. */
const MIN_SPANS = 1000;

export interface Indexed {
  stamp: string;
  summary: SessionSummary;
  attributes: SessionAttributes;
}

/** What `list` knows of each session, so that it opens only those that changed. It is only a cache. */
export class SummaryIndex {
  private changed = false;

  private constructor(
    private readonly store: Store,
    private readonly stamps: Map<string, string>,
    private readonly entries: Map<string, Indexed>,
  ) {}

  static async of(store: Store): Promise<SummaryIndex> {
    const text = await store.documents.read(DOCUMENT).catch(() => undefined);
    // Summaries hold paths, so the index of a store that was moved does not count.
    const checked = unchainLine(SEED + store.location, text ?? "");
    const entries: Indexed[] = checked ? JSON.parse(checked.json).entries : [];
    return new SummaryIndex(store, await store.stamps(), new Map(entries.map((entry) => [entry.summary.id, entry])));
  }

  /** Nothing when the session is new, or has changed. */
  known(entry: Pick<CatalogEntry, "id" | "stamp">): Indexed | undefined {
    const indexed = this.entries.get(entry.id);
    return indexed && indexed.stamp === this.stampOf(entry) ? indexed : undefined;
  }

  async get(entry: CatalogEntry): Promise<Indexed> {
    const known = this.known(entry);
    if (known) return known;
    const session = await entry.open();
    const indexed = {
      stamp: this.stampOf(entry) ?? "",
      summary: await summarize(session),
      attributes: usualAttributes(session),
    };
    this.entries.set(entry.id, indexed);
    this.changed = true;
    return indexed;
  }

  /** Keeps only the sessions that are `present`. A store that cannot be written is read again each time. */
  async save(present: readonly CatalogEntry[]): Promise<void> {
    const entries = present.flatMap((entry) => this.known(entry) ?? []);
    const hasDropped = entries.length < this.entries.size;
    const isWorthIt = this.changed && entries.reduce((spans, { summary }) => spans + summary.spans, 0) >= MIN_SPANS;
    if (!isWorthIt && !hasDropped) return;
    const { text } = chainLine(SEED + this.store.location, JSON.stringify({ entries }));
    await this.store.documents.write(DOCUMENT, text).catch(() => {});
  }

  private stampOf({ id, stamp }: Pick<CatalogEntry, "id" | "stamp">): string | undefined {
    return stamp?.() ?? this.stamps.get(id);
  }
}
