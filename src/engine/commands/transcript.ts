/** All that passes between the agent and one child, and its stored form. */
import { bodyBytes, bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { groupBy } from "../../base/groups.js";
import { asLabel, asNumber, asObject, isObject, parseJson } from "../../base/json.js";
import { bodyOfStored, type ProcessEvent, type ProcessResult, storedBytes } from "../../session/process-step.js";
import type { Step } from "../../session/step.js";
import type { CallResult } from "../call.js";
import type { CommandEvent } from "./events.js";

const LIMIT_MIB = 16;
export const MAX_BYTES = LIMIT_MIB * 1024 * 1024;
const TOO_LONG = `its input and output passed the limit of ${LIMIT_MIB} MiB`;
/** How much of each stream is kept for people to read, once the step cannot be served anyway. */
const HEAD_BYTES = 64 * 1024;

type Piece = Extract<CommandEvent, { bytes: Buffer }>;
export type Start = Pick<ProcessResult, "pid" | "error" | "uncaptured">;

export class Transcript {
  start: Start = {};
  problem: string | undefined;
  private readonly events: CommandEvent[] = [];
  private size = 0;

  add(event: CommandEvent): void {
    if (this.size <= MAX_BYTES || event.type === "exit") this.events.push(event);
    if ("bytes" in event) this.size += event.bytes.length;
  }

  result(redactor: Redactor): CallResult {
    const isTooLong = this.size > MAX_BYTES;
    const streams = { in: {}, out: {} } as Record<Piece["type"], NonNullable<ProcessResult["output"]>>;
    const lengths = new Map<CommandEvent, number | undefined>();
    const allPieces = this.events.filter((event) => "bytes" in event);
    for (const pieces of groupBy(allPieces, ({ type, stream }) => `${type} ${stream}`).values()) {
      const { type, stream } = pieces[0] as Piece;
      const chunks = pieces.map(({ bytes }) => bytes);
      const redacted = isTooLong ? redactedHead(chunks, redactor) : redactedChunks(chunks, redactor);
      streams[type][stream] = storedBytes(Buffer.concat(redacted));
      for (const [index, piece] of pieces.entries()) lengths.set(piece, redacted[index]?.length);
    }
    const exit = this.events.find((event) => event.type === "exit")?.exit;
    const events = isTooLong ? undefined : this.events.map((event) => storedEvent(event, lengths.get(event)));
    const input = Object.keys(streams.in).length > 0 ? streams.in : undefined;
    const stored: ProcessResult = { ...this.start, exit, output: streams.out, input, events };
    const outcome = exit || this.start.error ? "complete" : "unfinished";
    return { outcome, body: bodyOf(JSON.stringify(stored)), problem: isTooLong ? TOO_LONG : this.problem };
  }
}

function storedEvent(event: CommandEvent, length = 0): ProcessEvent {
  if ("bytes" in event) return [event.type, event.stream, length];
  if ("stream" in event) return [event.type, event.stream];
  return event.type === "kill" ? [event.type, event.signal] : [event.type];
}

/** One chunk for each that came in. A chunk that lay wholly inside a secret becomes empty. */
function redactedChunks(chunks: Buffer[], redactor: Redactor): Buffer[] {
  const sizes = chunks.map(({ length }) => length);
  const { body, chunks: lengths } = redactor.response(bodyOf(Buffer.concat(chunks)), sizes);
  const bytes = bodyBytes(body);
  let [next, offset, followsEdit] = [0, 0, false];
  return chunks.map((chunk, index) => {
    const piece = bytes.subarray(offset, offset + (lengths[next] ?? 0));
    const areSomeGone = chunks.length - index > lengths.length - next;
    if (areSomeGone && followsEdit && !chunk.subarray(-piece.length).equals(piece)) return Buffer.alloc(0);
    [next, offset, followsEdit] = [next + 1, offset + piece.length, !piece.equals(chunk)];
    return piece;
  });
}

/** More is scanned than is kept, so that the cut leaves no part of a secret behind. */
function redactedHead(chunks: Buffer[], redactor: Redactor): Buffer[] {
  const scanned = Buffer.concat(chunks).subarray(0, 2 * HEAD_BYTES);
  return [Buffer.from(redactor.text(scanned.toString()).slice(0, HEAD_BYTES))];
}

export interface RecordedCommand {
  start: Start;
  events: CommandEvent[];
}

/** What a step says that the child did. `streams` are those that the agent reads, which a made-up answer must end. */
export function readTranscript(step: Step, isMadeUp: boolean, streams: Iterable<string>): RecordedCommand {
  const answer = parseJson(step.payload?.responseBody().data ?? "");
  if (isMadeUp) return { start: {}, events: madeUpEvents(answer, streams) };

  const stored = asObject(answer);
  const { code, signal } = asObject(stored.exit);
  const exit = { code: asNumber(code) ?? null, signal: asLabel(signal) ?? null };
  const unread = new Map<string, Buffer>();
  const take = (type: Piece["type"], stream: string, length: unknown) => {
    const whole = () => bodyBytes(bodyOfStored(asObject(type === "in" ? stored.input : stored.output)[stream]));
    const rest = unread.get(`${type} ${stream}`) ?? whole();
    const bytes = rest.subarray(0, asNumber(length) ?? 0);
    unread.set(`${type} ${stream}`, rest.subarray(bytes.length));
    return bytes;
  };
  const listed = Array.isArray(stored.events) ? stored.events.filter(Array.isArray) : [];
  const events = listed.flatMap(([type, name, length]): CommandEvent[] => {
    const stream = String(name);
    if (type === "in" || type === "out") return [{ type, stream, bytes: take(type, stream, length) }];
    if (type === "in-end" || type === "out-end" || type === "broken") return [{ type, stream }];
    if (type === "kill") return [{ type, signal: stream }];
    return type === "exit" ? [{ type, exit }] : type === "timeout" ? [{ type }] : [];
  });
  const error = isObject(stored.error) ? { code: String(stored.error.code) } : undefined;
  return { start: { pid: asNumber(stored.pid), error, uncaptured: stored.uncaptured === true || undefined }, events };
}

/** An answer that a fork gave is the command's output, unless it names `stdout`, `stderr` or `exitCode`. */
function madeUpEvents(answer: unknown, streams: Iterable<string>): CommandEvent[] {
  const given = asObject(answer);
  const asText = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
  const stub = given.stub === true ? { stderr: "This command was not run.\n", exitCode: 1 } : undefined;
  const parts: typeof given =
    stub ?? (["stdout", "stderr", "exitCode"].some((key) => key in given) ? given : { stdout: answer });
  const written = ["stdout", "stderr"].filter((stream) => asText(parts[stream]) !== "");
  return [
    ...written.map((stream): CommandEvent => ({ type: "out", stream, bytes: Buffer.from(asText(parts[stream])) })),
    ...[...streams].map((stream): CommandEvent => ({ type: "out-end", stream })),
    { type: "exit", exit: { code: asNumber(parts.exitCode) ?? 0, signal: null } },
  ];
}
