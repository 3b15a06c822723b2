import { randomBytes } from "node:crypto";
import { isMainThread } from "node:worker_threads";
import type { Attributes, HrTime, Span, SpanOptions } from "@opentelemetry/api";
import { Attr, payloadLength } from "../../exporters/attributes.js";
import { definedFields } from "../base/json.js";
import { type Facts, type MarkerKind, mergeFacts } from "../session/facts.js";
import { type DrawValue, encodeJournal, type Journal, MAX_BATCH } from "../session/journal.js";
import type { NoteKind } from "../session/notes.js";
import type { Provenance } from "../session/step.js";
import type { Call, CallResult } from "./call.js";
import { resultAttributes, type SpanAttributes, spanName, standardAttributes } from "./call-attributes.js";
import { localState } from "./order/local-work.js";
import { real } from "./real-clock.js";

// The API's `SpanKind` and `SpanStatusCode`, spelled out so that replay need not load it.
const INTERNAL = 0;
const CLIENT = 2;
const ERROR = 2;

const MAX_NOTES_LENGTH = 1024 * 1024;
const MISSED_CALL = "A call began after its turn had ended. It was not stored, since it may be another conversation's.";

/** Starts a span under `parent`. With none, the tracer chooses the parent. */
export type StartSpan = (name: string, options: SpanOptions, parent?: Span) => Span;

export interface TrackRecorderOptions {
  session?: string;
  /** For calls outside any run: only steps are written, with no markers and no journal. */
  outsideRun?: boolean;
  /** Whether spans repeat their content in the standard attributes, as those bound for another backend should. */
  content?: boolean;
  /** The track's id. Default: a random one. */
  track?: string;
  /** The time for spans, in milliseconds since the epoch. Default: the real clock. */
  clock?(): number;
  startSpan: StartSpan;
  facts: Facts;
  /** Told of anything that went wrong. Recording never throws into the agent. */
  onError(error: unknown): void;
}

export interface RecordingStep {
  seq: number;
  span: Span;
  /** Writes the call as it stands, in case the process is killed before it ends. */
  checkpoint(result: CallResult): void;
  end(result: CallResult): void;
}

/** Makes the spans of one track. */
export class TrackRecorder {
  /** Sees what a span is about to store, in time to add draws to that span. */
  beforeWrite: ((values: unknown[]) => void) | undefined;
  readonly track: string;
  private readonly epochOffset = real.dateNow() - real.now();
  private readonly root: Span | undefined;
  /** How many tools have begun and not ended. */
  runningTools = 0;
  /** Set once a turn's work is over. What begins in its context after that may be another conversation's. */
  isClosed = false;
  private hasMissedCall = false;
  private openSteps = 0;
  private hasEnded = false;
  private nextSeq = 0;
  private nextIndex = 0;
  private pendingFacts: Facts | undefined;
  private journal: Journal = { order: [], draws: new Map() };
  private readonly notes = new Map<NoteKind, string[]>();
  private notesLength = 0;
  private journalSize = 0;
  private lastEventMs = real.now();

  constructor(private readonly options: TrackRecorderOptions) {
    this.track = options.track ?? randomBytes(6).toString("hex");
    this.addFacts(options.facts);
    if (options.outsideRun) return;
    this.root = options.startSpan("rewind.run", { startTime: this.now() });
    this.mark("start");
  }

  get session(): string | undefined {
    return this.options.session;
  }

  begin(call: Call, provenance: Provenance, tool?: RecordingStep, parent = tool?.span): RecordingStep {
    const seq = this.nextSeq++;
    const kind = call.http ? CLIENT : INTERNAL;
    const options = { kind, startTime: this.now(), attributes: defined(standardAttributes(call)) };
    const start = () => this.options.startSpan(spanName(call), options, parent ?? this.root);
    const finish = (span: Span, result: CallResult) => {
      const { attributes, failure } = resultAttributes(call, result, this.options.content);
      if (failure !== undefined) span.setStatus({ code: ERROR, message: failure });
      const place = { [Attr.seq]: seq, [Attr.within]: tool?.seq, [Attr.provenance]: provenance };
      this.finish(span, call.kind, { ...place, ...attributes });
    };
    const span = start();
    const running = Number(call.kind === "tool");
    this.runningTools += running;
    this.openSteps++;
    const end = (result: CallResult) => {
      this.openSteps--;
      this.runningTools -= running;
      finish(span, result);
    };
    return { seq, span, checkpoint: (result) => finish(start(), result), end };
  }

  /** A span that is no step, and only groups the calls under it. */
  beginGroup(name: string, parent = this.root): { span: Span; end(attributes: SpanAttributes): void } {
    const span = this.options.startSpan(name, { startTime: this.now() }, parent);
    return { span, end: (attributes) => this.safely(() => this.finish(span, "group", attributes)) };
  }

  /** Says in the session that a call came too late for it. */
  missCall(): void {
    if (this.hasMissedCall) return;
    this.hasMissedCall = true;
    this.pendingFacts = mergeFacts(this.pendingFacts ?? {}, { gaps: [MISSED_CALL] });
    this.flush();
  }

  addFacts(facts: Facts): void {
    if (this.isClosed && this.openSteps === 0) return;
    this.pendingFacts = mergeFacts(this.pendingFacts ?? {}, facts);
  }

  noteEvent(source: string): void {
    if (!this.root) return;
    const gapMs = Math.floor(real.now() - this.lastEventMs);
    this.lastEventMs += gapMs;
    this.journal.order.push({ source, gapMs, local: localState() });
    this.grew();
  }

  noteDraw(key: string, value: DrawValue): void {
    const values = this.journal.draws.get(key);
    if (values) values.push(value);
    else this.journal.draws.set(key, [value]);
    this.grew();
  }

  /** `note` must be redacted already. */
  note(kind: NoteKind, note: unknown): void {
    if (!this.root) return;
    const json = JSON.stringify(note);
    const notes = this.notes.get(kind) ?? [];
    this.notes.set(kind, notes);
    notes.push(json);
    this.notesLength += json.length;
    // A logger's worker ends with its process, and no code of ours runs in it then.
    if (this.notesLength >= MAX_NOTES_LENGTH || (kind === "output" && !isMainThread)) this.flush();
  }

  /** Writes the draws, events, notes and facts that no span has carried yet. */
  flush(): void {
    if (this.root && (this.journalSize > 0 || this.notes.size > 0 || this.pendingFacts)) this.mark("journal");
  }

  end(facts: Facts = {}): void {
    this.addFacts(facts);
    this.hasEnded = true;
    const { root } = this;
    if (root) this.safely(() => this.finish(root, "end"));
  }

  safely<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.options.onError(error);
      return undefined;
    }
  }

  private grew(): void {
    if (++this.journalSize < MAX_BATCH) return;
    // A timer that began in a turn may go on for as long as the server does.
    if (this.hasEnded && this.openSteps === 0) this.clearJournal();
    else this.flush();
  }

  private clearJournal(): void {
    this.journal = { order: [], draws: new Map() };
    this.journalSize = 0;
  }

  private mark(kind: MarkerKind): void {
    const start = () => this.options.startSpan(`rewind.${kind}`, { startTime: this.now() }, this.root);
    this.safely(() => this.finish(start(), kind));
  }

  private finish(span: Span, kind: string, attributes: SpanAttributes = {}): void {
    this.beforeWrite?.([...Object.values(attributes), ...[...this.notes.values()].flat()]);
    const all = defined({
      [Attr.kind]: kind,
      [Attr.session]: this.options.session,
      [Attr.track]: this.track,
      [Attr.outsideRun]: this.root ? undefined : 1,
      [Attr.index]: this.nextIndex++,
      // Early, so that it survives a cap on the number of attributes and can show that others did not.
      [Attr.length]: 0,
      ...attributes,
      [Attr.journal]: this.journalSize > 0 ? encodeJournal(this.journal) : undefined,
      ...Object.fromEntries([...this.notes].map(([name, notes]) => [Attr[name], `[${notes.join()}]`])),
      [Attr.facts]: this.pendingFacts && JSON.stringify(this.pendingFacts),
    });
    all[Attr.length] = payloadLength(all);
    this.clearJournal();
    this.notes.clear();
    this.notesLength = 0;
    this.pendingFacts = undefined;
    span.setAttributes(all).end(this.now());
  }

  private now(): HrTime {
    const millis = this.options.clock?.() ?? this.epochOffset + real.now();
    return [Math.floor(millis / 1000), Math.floor((millis % 1000) * 1000) * 1000];
  }
}

function defined(attributes: SpanAttributes): Attributes & SpanAttributes {
  return definedFields(attributes) as Attributes & SpanAttributes;
}
