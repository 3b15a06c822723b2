import { hash } from "node:crypto";
import { MAX_FILE_BYTES, readOtlpFile } from "../../../collector/otlp-file.js";
import { RUN_SEGMENT } from "../../../exporters/format/lines.js";
import { rewriteSpans } from "../../../exporters/format/rewrite-session.js";
import { renderSegment } from "../../../exporters/format/segment-writer.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { NO_RULES, type RedactionRules } from "../../../exporters/redaction/rules.js";
import type { Environment } from "../../../exporters/redaction/secret-names.js";
import { type StoredSpan, spanKey } from "../../../exporters/span.js";
import { checkSessionId } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { groupBy } from "../../base/groups.js";
import { isAgentSpan } from "../../conventions/gen-ai-attributes.js";
import type { Session } from "../../session/session.js";
import { openStored } from "../catalog.js";
import { readUserFile } from "../locate-path.js";
import { foldLogs } from "./fold-logs.js";
import { prepareReceived } from "./prepare.js";
import { findReceived, readInbox } from "./received-sessions.js";

export interface ImportOptions {
  /** Puts everything in one sealed session of this name. Default: traces go to the inbox, and are joined on reading. */
  id?: string;
  rules?: RedactionRules;
  /** Whose secrets to look for. Default: `process.env`. */
  env?: Environment;
  /** Told what was rejected, or has nothing to belong to. */
  warn(message: string): void;
}

/** Gives the sessions that hold the files' spans. Nothing is stored unless every file can be read. */
export async function* importFiles(files: string[], store: Store, options: ImportOptions): AsyncGenerator<Session> {
  const { id, rules = NO_RULES, env, warn } = options;
  if (id !== undefined) checkSessionId(id);
  const batches: StoredSpan[][] = [];
  for (const file of files) batches.push(await readSpans(file, warn));
  const received = rewriteSpans(batches.splice(0).flat(), prepareReceived(new Redactor(rules, env)));
  if (id === undefined) return yield* addToInbox(received, store, options);

  const spans = foldLogs(received);
  if (spans.length === 0) throw nothingToImport("Give the traces file together with the logs file.");
  warnOfOrphans(received, spans, "they were left out", warn);
  const bytes = renderSegment(spans, { session: id, role: "run" });
  await store.put({ id, location: store.location, segments: [{ name: RUN_SEGMENT, bytes }] });
  yield await openStored(id, store);
}

async function* addToInbox(received: StoredSpan[], store: Store, { warn }: ImportOptions): AsyncGenerator<Session> {
  if (received.length === 0) throw nothingToImport("Give a file that holds at least one trace.");
  const traceIds = new Set(received.map(({ traceId }) => traceId));
  const present: StoredSpan[] = [];
  for await (const [, { spans }] of (await readInbox(store, [...traceIds])).read([...traceIds]))
    for (const span of spans) present.push(span);
  const fresh = withoutStored(present, received);
  if (fresh.length > 0) await store.inbox.writer().commit(fresh);
  warnOfOrphans(received, [...present, ...received], "they are kept for when it comes", warn);

  const inbox = await findReceived(store, { names: [...traceIds] });
  const sessions = inbox.sessions.filter((session) => session.traceIds.some((traceId) => traceIds.has(traceId)));
  if (sessions.length === 0 && received.some((span) => !span.log)) {
    const why = received.some(isAgentSpan) ? "no model call" : "no span from a GenAI instrumentation";
    warn(`The files hold ${why}, so they make no session. To keep them as one anyway, give ${option("id")}.`);
  }
  for (const session of sessions) yield await session.open();
}

/** A span's log records are stored all or none, since their order is read from the batch that they came in. */
function withoutStored(present: StoredSpan[], received: StoredSpan[]): StoredSpan[] {
  const digestOf = (span: StoredSpan) =>
    hash(
      "sha256",
      JSON.stringify([span.name, span.end, span.log, span.events, Object.entries(span.attributes).sort()]),
    );
  const groupOf = (span: StoredSpan) => `${spanKey(span)} ${span.log ? "logs" : "span"}`;
  const stored = new Map([...groupBy(present, groupOf)].map(([group, spans]) => [group, new Set(spans.map(digestOf))]));
  const fresh = new Set(received.filter((span) => !stored.get(groupOf(span))?.has(digestOf(span))).map(groupOf));
  return received.filter((span) => fresh.has(groupOf(span)));
}

async function readSpans(file: string, warn: ImportOptions["warn"]): Promise<StoredSpan[]> {
  const bytes = await readUserFile(file === "-" ? 0 : file, "a file of traces or logs", MAX_FILE_BYTES);
  const { spans, rejected, reasons } = readOtlpFile(bytes, file);
  if (rejected > 0) warn(`${file}: ${rejected} of its records cannot be used: ${[...reasons].join("; ")}`);
  return spans;
}

function warnOfOrphans(received: StoredSpan[], known: StoredSpan[], fate: string, warn: ImportOptions["warn"]): void {
  const spans = new Set(known.filter((span) => !span.log).map(spanKey));
  const orphans = received.filter((span) => span.log && !spans.has(spanKey(span)));
  if (orphans.length > 0) warn(`The span is missing for ${orphans.length} of the log records, and ${fate}.`);
}

function nothingToImport(next: string): RewindError {
  return new RewindError("BAD_INPUT", "There is nothing to import: the files hold no spans.", { next });
}
