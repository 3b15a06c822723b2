import { type DrawPlace, type DrawValue, drawKey, parseDrawKey, type SourceLine } from "../../session/journal.js";

/** Whether a recorded line is still in its file. */
export type LineExists = (line: SourceLine) => boolean;

interface Queue {
  place: DrawPlace;
  values: Iterator<DrawValue, undefined>;
}

/** The recorded clock readings and random values of one track, in a queue for each place that asked. */
export class DrawQueues {
  private readonly unclaimed = new Map<string, Queue>();
  private readonly claimed = new Map<string, Queue | undefined>();

  constructor(draws: Map<string, DrawValue[]>) {
    for (const [key, values] of draws) this.unclaimed.set(key, { place: parseDrawKey(key), values: values.values() });
  }

  take(place: DrawPlace, lineExists: LineExists): DrawValue | undefined {
    const key = drawKey(place);
    if (!this.claimed.has(key)) {
      const source = this.unclaimed.has(key) ? key : this.orphanFor(place, lineExists);
      this.claimed.set(key, this.unclaimed.get(source ?? ""));
      this.unclaimed.delete(source ?? "");
    }
    return this.claimed.get(key)?.values.next().value;
  }

  /**
   * A line that was edited, or whose file was renamed, leaves a queue that nothing will ask for. A place that is new to
   * the recording takes over the likeliest such queue. A line that was only added finds none, and so shifts nothing.
   */
  private orphanFor(place: DrawPlace, lineExists: LineExists): string | undefined {
    const likeness = ({ lines }: DrawPlace) =>
      lines.reduce((sum, { file, hash }, index) => {
        const line = place.lines[index];
        return sum + Number(line?.hash === hash) * 4 + Number(line?.file === file);
      }, 0);
    const orphans = [...this.unclaimed].filter(([, { place: old }]) => {
      const sameKind = old.api === place.api && old.packageName === place.packageName && old.within === place.within;
      const kept = old.lines.filter(lineExists);
      const fits = kept.every(({ hash }) => place.lines.some((line) => line.hash === hash));
      return sameKind && kept.length < old.lines.length && fits && likeness(old) > 0;
    });
    return orphans.sort(([, a], [, b]) => likeness(b.place) - likeness(a.place))[0]?.[0];
  }
}
