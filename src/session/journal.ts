import { Attr } from "../../exporters/attributes.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { asObject, asString, parseJson } from "../base/json.js";

/**
 * Something that reached the agent from outside. `source` is a step's `seq` for its head, a chunk or its end; `t` and a
 * number for a timer; or `!` and a name for a signal.
 */
export interface OrderEvent {
  source: string;
  /** Milliseconds since the event before. */
  gapMs: number;
  /** Absent in format 1, and where the run was only a part of its process. */
  local?: LocalState;
}

/** How far the agent's own work had come. */
export interface LocalState {
  /** How many asynchronous file calls had been answered. */
  fileCalls: number;
  /** What was under way: `f` for file calls, `m` for loading modules, `i` for immediates and `z` for compression. */
  pending: string;
}

export type DrawValue = number | string;

/** What a track records besides steps: the order of events, and the values drawn from clocks and random sources. */
export interface Journal {
  order: OrderEvent[];
  draws: Map<string, DrawValue[]>;
}

/**
 * One batch. Events are `source+gap+local`, with the source left out when it repeats. `local` is the number of file calls
 * since the batch's event before, unless it is 0, and then the pending work. A run of equal draws is `[value, n]`.
 */
export function encodeJournal({ order, draws }: Journal): string {
  const tokens = order.map(({ source, gapMs, local }, at) => {
    const before = order[at - 1];
    const state = local ? `+${local.fileCalls - (before?.local?.fileCalls ?? 0) || ""}${local.pending}` : "";
    return `${source === before?.source ? "" : source}+${gapMs}${state}`;
  });
  const queues = Object.fromEntries([...draws].map(([key, values]) => [key, packRuns(values)]));
  return JSON.stringify({ order: tokens.join(" ") || undefined, draws: draws.size ? queues : undefined });
}

/** All the batches on a track's spans, which must be in the order they ended. */
export function readJournal(spans: StoredSpan[]): Journal {
  const journal: Journal = { order: [], draws: new Map() };
  for (const span of spans) {
    const batch = asObject(parseJson(stringAttribute(span, Attr.journal) ?? "{}"));
    let fileCalls = 0;
    for (const token of asString(batch.order)?.split(" ") ?? []) {
      const [source, gap, state] = token.split("+");
      fileCalls += Number.parseInt(state ?? "", 10) || 0;
      const local = state === undefined ? {} : { local: { fileCalls, pending: state.replace(/^\d+/, "") } };
      journal.order.push({ source: source || (journal.order.at(-1)?.source ?? ""), gapMs: Number(gap) || 0, ...local });
    }
    for (const [key, runs] of Object.entries(asObject(batch.draws))) {
      const values = journal.draws.get(key) ?? [];
      journal.draws.set(key, values);
      if (Array.isArray(runs)) unpackRuns(runs, values);
    }
  }
  return journal;
}

/** A batch is written before it holds more than this, so no honest run is longer. */
export const MAX_BATCH = 10_000;

type Run = DrawValue | [value: DrawValue, count: number];

function packRuns(values: DrawValue[]): Run[] {
  const runs: [DrawValue, number][] = [];
  for (const value of values) {
    const last = runs.at(-1);
    if (last?.[0] === value) last[1]++;
    else runs.push([value, 1]);
  }
  return runs.map((run) => (run[1] === 1 ? run[0] : run));
}

function unpackRuns(runs: Run[], values: DrawValue[]): void {
  for (const run of runs) {
    const [value, count] = Array.isArray(run) ? run : [run, 1];
    for (let left = Math.min(count, MAX_BATCH); left > 0; left--) values.push(value);
  }
}

/**
 * What was asked for. `id` is a whole id from an id library. `bytes` are random bytes that are no key. `token` is a label
 * for bytes that may be one, and `seen` is the text of a token that the session holds anyway. `fact` is what the machine
 * says of itself and keeps to, and `usage` what changes from moment to moment.
 */
export type DrawApi =
  | "date"
  | "perf"
  | "hrtime"
  | "uptime"
  | "random"
  | "int"
  | "uuid"
  | "id"
  | "bytes"
  | "token"
  | "seen"
  | "fact"
  | "usage"
  | "timer";

/** A line of the user's code, known by its text so that it can move. */
export interface SourceLine {
  /** Relative to where the run began. */
  file: string;
  hash: string;
}

/** A position in code that people do not edit: a package, or a minified file. It is known without reading the file. */
export interface CodePoint {
  /** "" for the user's own code, whose `file` is then relative to where the run began and not to a package. */
  packageName: string;
  file: string;
  /** The file's size, which tells one build of it from another. */
  size: number;
  offset: number;
  functionName: string;
}

/** Who drew. Each place has a queue of its own, so a draw added in one does not shift the values of another. */
export interface DrawPlace {
  api: DrawApi;
  /** The package that made the call, or "" for the user's own code. */
  packageName: string;
  /** The nearest lines of the user's code on the stack: at most two, so that a shared helper has a queue for each use. */
  lines: SourceLine[];
  /** The call and its caller, where those are not such lines. Format 1 has none. */
  points?: CodePoint[];
  /** The `seq` of the tool in whose body it was drawn. */
  within?: number;
}

export function drawKey({ api, packageName, within, lines, points = [] }: DrawPlace): string {
  const places = [...lines.map(({ file, hash }) => hash + file), ...points.map(pointText)];
  return [api, packageName, within ?? "", ...places.map((place) => place.replaceAll("|", "_"))].join("|");
}

function pointText({ packageName, file, size, offset, functionName }: CodePoint): string {
  return `@${packageName}:${size}:${offset}:${functionName.replaceAll(":", "_")}:${file}`;
}

export const LINE_HASH_LENGTH = 8;

export function parseDrawKey(key: string): DrawPlace {
  const [api, packageName = "", within, ...places] = key.split("|");
  const lines = places
    .filter((place) => !place.startsWith("@"))
    .map((line) => ({ hash: line.slice(0, LINE_HASH_LENGTH), file: line.slice(LINE_HASH_LENGTH) }));
  const points = places.filter((place) => place.startsWith("@")).map(parsePoint);
  return { api: api as DrawApi, packageName, within: within ? Number(within) : undefined, lines, points };
}

function parsePoint(text: string): CodePoint {
  const [packageName = "", size, offset, functionName = "", ...file] = text.slice(1).split(":");
  return { packageName, file: file.join(":"), size: Number(size), offset: Number(offset), functionName };
}
