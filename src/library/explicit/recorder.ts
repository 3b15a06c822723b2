import { RUN_SEGMENT } from "../../../exporters/format/lines.js";
import { renderSegment } from "../../../exporters/format/segment-writer.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { openStore } from "../../../exporters/stores/open-store.js";
import { checkSessionId, newSessionId } from "../../../exporters/stores/session-id.js";
import { assertConfig } from "../../base/assertions.js";
import { warnUser } from "../../base/tell-user.js";
import { real } from "../../engine/real-clock.js";
import { type RedactOption, rulesOf } from "../run-options.js";
import { type Cassette, cassetteOf } from "./cassette.js";
import { type ReportedKind, type ReportOptions, reportedCall, stableSpans, type TimedCall } from "./reported-call.js";

export interface RecorderOptions {
  /** The session's id. Default: the date and time. */
  runId?: string;
  /** When the run began. With it no clock is read, and steps follow one another by their `durationMs`. Default: now. */
  createdAt?: Date | string | number;
  /** JSON keys whose values are hidden, at any depth and in any case. */
  redactKeys?: readonly string[];
  redact?: RedactOption;
  /** Store every value whole, for fixtures that people review. Default: false. */
  plain?: boolean;
}

/** A session for hosts that report finished calls themselves. With `runId` and `createdAt` it is byte-stable. */
export class Recorder {
  readonly runId: string;
  readonly model = this.#method("model");
  readonly tool = this.#method("tool");
  readonly file = this.#method("file");
  readonly approval = this.#method("approval");
  readonly clock = this.#method("clock");
  readonly random = this.#method("random");
  readonly error = this.#method("error");
  private readonly createdAt: Date;
  private readonly redactor: Redactor;
  private readonly calls: TimedCall[] = [];
  private readonly warned = new Set<string>();

  constructor(private readonly options: RecorderOptions = {}) {
    const { runId, createdAt = real.dateNow(), redactKeys = [], redact = {} } = options;
    const areNames = Array.isArray(redactKeys) && redactKeys.every((key) => typeof key === "string");
    assertConfig(areNames, "redactKeys must be a list of names.", 'Pass redactKeys: ["email"].');
    this.createdAt = dateOf(createdAt);
    this.runId = checkSessionId(String(runId ?? newSessionId(this.createdAt)));
    this.redactor = new Redactor(rulesOf({ ...redact, keys: [...(redact.keys ?? []), ...redactKeys] }));
  }

  /** The calls so far, as one sealed segment. Saved as a `.jsonl` file, it opens as a session. */
  jsonl(): string {
    return this.#segment().toString();
  }

  /** The calls so far, as plain data that survives a trip through JSON. */
  cassette(): Cassette {
    return cassetteOf(this.#segment());
  }

  /** Adds the calls so far to a store, as session `runId`. Default: `$REWIND_STORE`, else `.rewind`. */
  async save(store?: string): Promise<{ id: string; path: string }> {
    const target = openStore(store);
    const id = this.runId;
    await target.put({ id, location: id, segments: [{ name: RUN_SEGMENT, bytes: this.#segment() }] });
    return { id, path: (await target.read(id))?.location ?? target.location };
  }

  #segment(): Buffer {
    const { runId: session, createdAt, calls } = this;
    const spans = stableSpans(session, createdAt, { rules: this.redactor.rules }, calls);
    return renderSegment(spans, { session, role: "run", createdAt, plain: this.options.plain }, []);
  }

  /** Makes the method that records one finished call of a kind. */
  #method(kind: ReportedKind) {
    return (input: unknown, output?: unknown, options: ReportOptions = {}): void => {
      this.redactor.refreshEnv();
      const reported = reportedCall(kind, { input, output }, options, this.redactor);
      this.calls.push({ ...reported, ...this.#timesOf(options) });
      for (const warning of reported.warnings) {
        if (!this.warned.has(warning)) warnUser(warning);
        this.warned.add(warning);
      }
    };
  }

  /** Steps are numbered by their start, so no call may start before one that was reported earlier. */
  #timesOf({ durationMs = 0 }: ReportOptions): Pick<TimedCall, "startMs" | "endMs"> {
    const tookMs = Number.isFinite(durationMs) ? Math.max(0, durationMs) : 0;
    const createdMs = this.createdAt.getTime();
    const { startMs: lastStartMs = createdMs, endMs: lastEndMs = createdMs } = this.calls.at(-1) ?? {};
    const startMs = this.options.createdAt === undefined ? Math.max(lastStartMs, real.dateNow() - tookMs) : lastEndMs;
    return { startMs, endMs: startMs + tookMs };
  }
}

/** A time with no zone is taken as UTC, and other spellings are refused: `Date` would read them in the machine's zone. */
function dateOf(given: Date | string | number): Date {
  const iso = /^\d{4}-\d\d-\d\d(?:(T[\d:.]+)(Z|[+-]\d\d:?\d\d)?)?$/.exec(String(given));
  const date = new Date(iso?.[1] && !iso[2] ? `${given}Z` : given);
  const next = 'Pass a Date, milliseconds, or ISO text such as "2026-01-02T03:04:05Z".';
  const isValid = date.getTime() >= 0 && (iso || typeof given !== "string");
  assertConfig(isValid, "createdAt is not a date from 1970 on.", next);
  return date;
}
