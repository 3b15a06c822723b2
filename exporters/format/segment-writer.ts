import type { Attributes, StoredSpan } from "../span.js";
import type { Delta, Line, SegmentEnd, SegmentRole, SpanLine } from "./lines.js";
import { chainLine, FORMAT_NAME, FORMAT_VERSION } from "./lines.js";
import { RecentValues } from "./recent-values.js";
import { diffRepeats } from "./repeats.js";

const MIN_DELTA_LENGTH = 128;
/** Some instrumentations number their keys (`llm.input_messages.7.…`), so the histories need a bound. */
const MAX_HISTORIES = 512;

export interface SegmentOptions {
  session: string;
  role: SegmentRole;
  /** Default: now. */
  createdAt?: Date;
  /** For a copy of an older segment. Default: the newest. */
  version?: number;
  /** Store every value whole, for fixtures that people review. Default: false. */
  plain?: boolean;
}

/** Turns spans into the lines of one segment. `append` must have stored a line when it returns, or throw. */
export class SegmentWriter {
  private lines = 0;
  private hash = "";
  private readonly resourceChangesTo = changeDetector();
  private readonly scopeChangesTo = changeDetector();
  private readonly histories = new Map<string, RecentValues<number>>();
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly append: (line: string) => void,
    private readonly options: SegmentOptions,
  ) {
    const { session, role, createdAt = new Date(), version = FORMAT_VERSION } = options;
    const format = { format: FORMAT_NAME, version } as const;
    this.writeLine({ type: "header", ...format, session, role, createdAt: createdAt.toISOString() });
  }

  write(span: StoredSpan): void {
    const { resource, scope, attributes, ...fields } = span;
    const line: SpanLine = { type: "span", ...fields, ...this.encode(attributes) };
    if (this.resourceChangesTo(resource)) line.resource = resource;
    if (this.scopeChangesTo(scope)) line.scope = scope;
    this.writeLine(line);
  }

  /** Closes the segment. A run's seal passes the ends of its members. */
  seal(segments?: SegmentEnd[]): void {
    this.writeLine({ type: "seal", lines: this.lines, segments });
    this.failure = { error: new Error("the segment is already sealed") };
  }

  private encode(attributes: Attributes): Pick<SpanLine, "attributes" | "deltas"> {
    const whole = { ...attributes };
    if (this.options.plain) return { attributes: whole };
    const deltas: [string, Delta][] = [];
    for (const key in whole) {
      const value = whole[key];
      const long = typeof value === "string" && value.length >= MIN_DELTA_LENGTH;
      const delta = long ? this.deltaFor(key, value) : undefined;
      if (!delta) continue;
      deltas.push([key, delta]);
      whole[key] = undefined;
    }
    return { attributes: whole, deltas: deltas.length ? Object.fromEntries(deltas) : undefined };
  }

  private deltaFor(key: string, value: string): Delta | undefined {
    const repeats = diffRepeats(value);
    if (repeats) return { ops: repeats };
    if (!this.histories.has(key) && this.histories.size < MAX_HISTORIES) this.histories.set(key, new RecentValues());
    const history = this.histories.get(key);
    if (!history) return undefined;
    const delta = history.bestDelta(value);
    history.add(value, this.lines + 1, delta);
    return delta;
  }

  /** A failed write may have left half a line, after which nothing could be read: so the first failure is final. */
  private writeLine(line: Line): void {
    if (this.failure) throw this.failure.error;
    try {
      const chained = chainLine(this.hash, JSON.stringify(line));
      this.append(`${chained.text}\n`);
      this.hash = chained.hash;
      this.lines++;
    } catch (error) {
      this.failure = { error };
      throw error;
    }
  }
}

/** Tells whether a value differs from the one before. A received batch shares one object, which needs no comparing. */
function changeDetector(): (value: object) => boolean {
  let last = { value: {}, json: "" };
  return (value) => {
    const before = last;
    if (value !== before.value) last = { value, json: JSON.stringify(value) };
    return last !== before && last.json !== before.json;
  };
}

/** A whole, sealed segment in memory. */
export function renderSegment(spans: Iterable<StoredSpan>, options: SegmentOptions, members?: SegmentEnd[]): Buffer {
  return segmentBytes(options, (writer) => {
    for (const span of spans) writer.write(span);
    writer.seal(members);
  });
}

/** A segment in memory, with whatever `fill` writes. */
export function segmentBytes(options: SegmentOptions, fill: (writer: SegmentWriter) => void): Buffer {
  const lines: Buffer[] = [];
  fill(new SegmentWriter((line) => lines.push(Buffer.from(line)), options));
  return Buffer.concat(lines);
}
