import {
  type CodePoint,
  type DrawApi,
  type DrawPlace,
  type DrawValue,
  drawKey,
  parseDrawKey,
  type SourceLine,
} from "../../session/journal.js";

/** The code that asked for a value, as read from the stack. */
export interface CallSite extends Pick<DrawPlace, "packageName" | "lines" | "points"> {
  /** Whether a recorded line is still in its file. */
  lineExists(line: SourceLine): boolean;
  /** Whether the file of a recorded point has been built anew, or is gone. */
  isRebuilt?(point: CodePoint): boolean;
  /** The lines by which format 1 knew this site, where they are not `lines`. */
  formerLines?(): SourceLine[];
}

interface Queue {
  place: DrawPlace;
  values: Iterator<DrawValue, undefined>;
}

/** A minifier's names are this short, and say nothing. */
const MAX_MINIFIED_NAME = 4;

/** The recorded clock readings and random values of one track, in a queue for each place that asked. */
export class DrawQueues {
  private readonly unclaimed = new Map<string, Queue>();
  private readonly claimed = new Map<string, Queue | undefined>();
  private readonly kindsWithoutPoints = new Set<string>();

  constructor(private readonly draws: Map<string, DrawValue[]>) {
    for (const [key, values] of draws) {
      const place = parseDrawKey(key);
      this.unclaimed.set(key, { place, values: values.values() });
      if (!place.points?.length) this.kindsWithoutPoints.add(kindOf(place));
    }
  }

  take(api: DrawApi, site: CallSite, within?: number): DrawValue | undefined {
    const { packageName, lines, points } = site;
    return this.queueFor({ api, packageName, lines, points, within }, site)?.values.next().value;
  }

  /** Every value of one kind, wherever it was drawn. */
  all(api: DrawApi): DrawValue[] {
    return [...this.draws].flatMap(([key, values]) => (parseDrawKey(key).api === api ? values : []));
  }

  private queueFor(place: DrawPlace, site: CallSite): Queue | undefined {
    const key = drawKey(place);
    if (!this.claimed.has(key)) {
      const source = this.unclaimed.has(key) ? key : (this.orphanFor(place, site) ?? "");
      this.claimed.set(key, this.unclaimed.get(source) ?? this.sharedQueueFor(place, site));
      this.unclaimed.delete(source);
    }
    return this.claimed.get(key);
  }

  /** In format 1, all the points of a package or of a minified line share a queue. */
  private sharedQueueFor(place: DrawPlace, site: CallSite): Queue | undefined {
    if (!place.points?.length || !this.kindsWithoutPoints.has(kindOf(place))) return undefined;
    return this.queueFor({ ...place, points: [], lines: site.formerLines?.() ?? place.lines }, site);
  }

  /**
   * A line that was edited, a file that was renamed and a package that was upgraded leave queues that nothing will ask
   * for. A place that is new to the recording takes over the likeliest such queue, and of equals the one that was used
   * first. A line that was only added finds none, and so shifts nothing.
   */
  private orphanFor(place: DrawPlace, site: CallSite): string | undefined {
    const orphans = [...this.unclaimed].filter(([, { place: old }]) => {
      if (kindOf(old) !== kindOf(place) || !old.points?.length !== !place.points?.length) return false;
      const isRebuilt = old.points?.some((point) => site.isRebuilt?.(point)) ?? false;
      if (!(isRebuilt ? mayBeOneFunction(old, place) : hasSamePoints(old, place))) return false;
      const kept = old.lines.filter(site.lineExists);
      const fits = kept.every(({ hash }) => place.lines.some((line) => line.hash === hash));
      return fits && (isRebuilt || (kept.length < old.lines.length && lineLikeness(old, place) > 0));
    });
    const likeness = ({ place: old }: Queue) => lineLikeness(old, place) + pointLikeness(old, place);
    return orphans.sort(([, a], [, b]) => likeness(b) - likeness(a))[0]?.[0];
  }
}

function kindOf({ api, packageName, within }: DrawPlace): string {
  return drawKey({ api, packageName, within, lines: [] });
}

function hasSamePoints(old: DrawPlace, place: DrawPlace): boolean {
  return drawKey({ ...old, lines: [] }) === drawKey({ ...place, lines: [] });
}

function mayBeOneFunction(...places: DrawPlace[]): boolean {
  const [before = "", now = ""] = places.map(({ points }) => points?.[0]?.functionName);
  return before === now || Math.max(before.length, now.length) <= MAX_MINIFIED_NAME;
}

function lineLikeness({ lines }: DrawPlace, place: DrawPlace): number {
  return lines.reduce((sum, { file, hash }, index) => {
    const line = place.lines[index];
    return sum + Number(line?.hash === hash) * 4 + Number(line?.file === file);
  }, 0);
}

function pointLikeness({ points = [] }: DrawPlace, place: DrawPlace): number {
  return points.reduce((sum, { file, offset, functionName }, index) => {
    const point = place.points?.[index];
    const isNamesake = functionName.length > MAX_MINIFIED_NAME && point?.functionName === functionName;
    return sum + Number(point?.offset === offset) * 4 + Number(isNamesake) * 2 + Number(point?.file === file);
  }, 0);
}
