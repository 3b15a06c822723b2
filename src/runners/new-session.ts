import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Attr, payloadLength } from "../../exporters/attributes.js";
import { RUN_SEGMENT, type SessionFiles } from "../../exporters/format/lines.js";
import { rewriteSession } from "../../exporters/format/rewrite-session.js";
import { readSegment, type Segment } from "../../exporters/format/segment-reader.js";
import type { SegmentWriter } from "../../exporters/format/segment-writer.js";
import { readSessionFiles } from "../../exporters/format/session-reader.js";
import { redactSpan, withAttributes } from "../../exporters/redact-span.js";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { millisToNanos, SpanKind } from "../../exporters/span.js";
import { writeAtomically } from "../../exporters/stores/directory.js";
import { removeSpool } from "../../exporters/stores/s3/spool-folder.js";
import { createSegment, readSessionFolder } from "../../exporters/stores/session-folder.js";
import { newSessionId } from "../../exporters/stores/session-id.js";
import type { Store } from "../../exporters/stores/store.js";
import { withFlags } from "../base/advice.js";
import { messageOf, RewindError } from "../base/errors.js";
import { thisProcess } from "../base/processes.js";
import { real } from "../engine/real-clock.js";
import { type Facts, readFacts } from "../session/facts.js";
import type { RunOutcome } from "./runner.js";
import { uploadBlocking, warnOfSpool } from "./spool.js";
import type { RecordTarget } from "./track-file.js";

const hex = (bytes: number) => randomBytes(bytes).toString("hex");

export interface NewSessionOptions {
  store: Store;
  /** Default: the date and time. */
  id?: string;
  plain?: boolean;
}

/**
 * A session from its start to its seal, for whoever knows when the run ends. The two spans of its own segment are
 * written without the SDK, which would otherwise be loaded twice before an agent could start.
 */
export class NewSession {
  readonly target: RecordTarget;
  /** Why the recording is incomplete. With any, it is left unsealed. */
  readonly failures: string[] = [];
  private readonly store: Store;
  private readonly rules: RedactionRules | undefined;
  private readonly writer: SegmentWriter;
  private readonly ids = { track: hex(6), traceId: hex(16), rootId: hex(8) };
  private readonly startMs = real.dateNow();

  /** Unlike the constructor, this finds an id in use in a remote store before the agent has run. */
  static async start(options: NewSessionOptions, facts: Facts): Promise<NewSession> {
    const { store, id } = options;
    if (store.isRemote && id !== undefined) {
      await store.checkFree(id).catch((error) => {
        // A store that is down must not stop the agent, and may be back when the upload is due.
        if (!(error instanceof RewindError && error.code === "STORE_UNAVAILABLE")) throw error;
      });
    }
    return new NewSession(options, facts);
  }

  constructor({ store, id, plain = false }: NewSessionOptions, facts: Facts) {
    const createdAt = new Date(this.startMs);
    // A fleet starts many runs in the same second.
    const session = id ?? (store.isRemote ? newSessionId(createdAt, 6) : newSessionId(createdAt));
    this.store = store;
    this.rules = facts.rules;
    this.target = { session, folder: store.create(session), plain, store: store.location };
    this.writer = createSegment(this.target.folder, RUN_SEGMENT, { session, role: "run", plain: true, createdAt });
    this.mark("start", { ...facts, writer: thisProcess() });
  }

  /** The first call loads locale data for 30 ms, so a launcher makes it while it waits for the agent. */
  timeZone(): string {
    return new Intl.DateTimeFormat().resolvedOptions().timeZone;
  }

  /** Never throws. A run that was `stopped`, or that lost a process to a signal, is not known to be whole. */
  finish(
    { exit, interrupted, thrown: last, firstThrown: thrown = last, failures }: RunOutcome,
    more: Facts = {},
  ): void {
    this.failures.push(...failures);
    try {
      const redacted = (text: string | undefined) => text && new Redactor(this.rules).text(text);
      const facts = {
        exit,
        interrupted: interrupted || undefined,
        thrown: redacted(thrown && messageOf(thrown.error)),
        ...more,
        stopped: redacted(more.stopped && withFlags(more.stopped)),
        gaps: more.gaps?.flatMap((gap) => redacted(withFlags(gap)) ?? []),
      };
      this.mark("end", {
        ...facts,
        timeZone: this.timeZone(),
        warnings: this.failures.map((why) => `Recording failed part-way: ${why}`),
      });
      const { segments } = readSessionFolder(this.target.folder);
      const members = segments.filter(({ name }) => name !== RUN_SEGMENT).map(readSegment);
      const isWhole = this.failures.length === 0 && !facts.stopped && !wasKilled(facts, members);
      if (isWhole) this.writer.seal(members.map((member) => member.end));
      const rules = mergeRules(
        this.rules,
        ...members.flatMap(({ spans }) => spans.map((span) => readFacts(span.attributes).rules)),
      );
      if (!isDeepStrictEqual(rules, mergeRules(this.rules))) redactAgain(this.target.folder, rules);
    } catch (error) {
      this.failures.push(messageOf(error));
    }
  }

  /**
   * Call it after `finish`. For a remote store it uploads the session and gives its files, whose `location` is still
   * the spool if that failed. Never throws: the user is told.
   */
  async upload(): Promise<SessionFiles | undefined> {
    if (!this.store.isRemote) return undefined;
    const { session, folder } = this.target;
    let files: SessionFiles | undefined;
    try {
      files = readSessionFolder(folder);
      await this.store.put(files);
      files.location = this.store.locationOf(session);
      removeSpool(folder);
    } catch (error) {
      warnOfSpool(folder, this.store, error);
    }
    return files;
  }

  /** The same, for a process that is exiting. */
  uploadBlocking(): void {
    if (this.store.isRemote) uploadBlocking(this.target.folder, this.store);
  }

  /** For a run in which nothing happened, so that its id is free again. */
  discard(): void {
    if (this.store.isRemote) removeSpool(this.target.folder);
    else fs.rmSync(this.target.folder, { recursive: true, force: true });
  }

  private mark(kind: "start" | "end", facts: Facts): void {
    const { track, traceId, rootId } = this.ids;
    const attributes = {
      [Attr.kind]: kind,
      [Attr.session]: this.target.session,
      [Attr.track]: track,
      [Attr.index]: kind === "start" ? 0 : 1,
      [Attr.facts]: JSON.stringify(facts),
    };
    this.writer.write({
      traceId,
      ...(kind === "start"
        ? { spanId: hex(8), parentSpanId: rootId, name: "rewind.start" }
        : { spanId: rootId, name: "rewind.record" }),
      kind: SpanKind.internal,
      start: millisToNanos(this.startMs),
      end: millisToNanos(real.dateNow()),
      attributes: { ...attributes, [Attr.length]: payloadLength(attributes) },
      resource: { "service.name": "rewind-otel" },
      scope: { name: "rewind-otel" },
    });
  }
}

/** For rules that the app added during the run: what was stored before it gave them, such as its arguments, is redacted now. */
function redactAgain(folder: string, rules: RedactionRules): void {
  const files = readSessionFolder(folder);
  // A copy has new hash chains, so it would hide the damage.
  if (readSessionFiles(files).integrity.state === "altered")
    throw new Error("it is damaged, so it was not redacted again");
  const redactor = new Redactor(rules);
  const { segments } = rewriteSession(files, (span) => {
    // As in recording, the clock readings and ids stay as they are, since a broad pattern would break their replay.
    const journal = span.attributes[Attr.journal];
    const redacted = redactSpan(span, redactor);
    return journal === undefined ? redacted : withAttributes(redacted, { [Attr.journal]: journal });
  });
  for (const { name, bytes } of segments) writeAtomically(path.join(folder, name), bytes);
}

function wasKilled({ exit }: Facts, members: Segment[]): boolean {
  const bySignal = exit !== undefined && (exit.signal !== null || (exit.code ?? 0) > 128);
  return bySignal && members.some((member) => !member.seal);
}
