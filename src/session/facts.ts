import { Attr } from "../../exporters/attributes.js";
import { mergeRules, NO_RULES, parseRules } from "../../exporters/redaction/rules.js";
import type { Attributes } from "../../exporters/span.js";
import { asNumber, asObject, asString, definedFields, isObject, type JsonObject, parseJson } from "../base/json.js";
import type { RootFolders } from "./roots.js";

/** Spans of ours that are not steps. A track has one `start` and, unless it was killed, one `end`. */
export type MarkerKind = "start" | "journal" | "end";

export interface Exit {
  code: number | null;
  signal: string | null;
}

/** The session that a fork was made from, and the step at which it left. */
export interface Parent {
  id: string;
  step: number;
}

/** What a track knows beyond its steps. Facts are stored on whichever span ends next, so they survive a crash. */
export type Facts = { [Name in keyof typeof READERS]?: ReturnType<(typeof READERS)[Name]> };
export type ProcessIdentity = NonNullable<Facts["process"]>;

const flag = (value: unknown): boolean | undefined => value === true || undefined;

/** Every fact, with its lenient reader: a value of the wrong type reads as absent. */
const READERS = {
  /** For display only: a session may come from a stranger, so this is never run. */
  command: strings,
  parent: object(({ id, step }): Parent => ({ id: asString(id) ?? "", step: asNumber(step) ?? 0 })),
  /** Set for a fork of one call, which ends there. Its `command` is its parent's. */
  withoutAgent: flag,
  /** How replay finds a process again. */
  process: object(({ entry, args, lineage }) => ({
    /** The entry script, relative to where the run began. */
    entry: asString(entry) ?? "",
    args: strings(args) ?? [],
    /** Which child of which child it was, as in `/0/2`. */
    lineage: asString(lineage) ?? "",
  })),
  /** Set for a track whose agent was not Node. */
  language: asString,
  /** Set when a Python process had a TCP server. */
  listens: flag,
  /** Set for a process started by a tool, which replay does not start. */
  insideTool: flag,
  /** The process step inside which this track ran. Such a track also has `insideTool`. */
  insideStep: object(({ track, seq }) => ({ track: asString(track) ?? "", seq: asNumber(seq) ?? -1 })),
  /** The ids that a process and its parent had, which its commands may name. */
  pid: asNumber,
  ppid: asNumber,
  /** The process that writes the track, by which a running session is told from a killed one. */
  writer: object(({ machine, pid, start }) => ({
    machine: asString(machine) ?? "",
    pid: asNumber(pid) ?? 0,
    start: asString(start) ?? "",
  })),
  /** Set for a track recorded by the proxy: the base URLs behind it. They sort steps, and are never called. */
  proxy: strings,
  exit: object(({ code, signal }): Exit => ({ code: asNumber(code) ?? null, signal: asString(signal) ?? null })),
  /** Set when a signal from outside, such as Ctrl-C, reached the run. */
  interrupted: flag,
  timeZone: asString,
  /** Set for a process whose files, commands, variables and output were recorded. A fork keeps its parent's. */
  roots: object(rootFolders),
  /** Where a fork and its ancestors ran, if that was elsewhere. Its text may name those folders too. */
  otherRoots: (value: unknown) => (Array.isArray(value) ? value.filter(isObject).map(rootFolders) : undefined),
  /** The same folders, for a turn that ran a command and has no `roots`. */
  folders: object(rootFolders),
  /** Set when commands, databases, sockets, MCP over HTTP and frameworks' tools were steps. Format 1 lacks it. */
  fullCapture: flag,
  /** Set when a framework made a request although it could not be hooked, so that its tools are not steps. */
  unhooked: flag,
  /** Answers that the process got before the turn, and that a replay's process will ask for as it starts. */
  startUp: object(stringValues),
  /** The hosts whose traffic is not a step. */
  ignoreHosts: strings,
  /** What the run did that the session does not hold, as whole sentences. Any of them makes it `incomplete`. */
  gaps: strings,
  /** What started the turn, as an encoded value. */
  input: asString,
  tags: object(stringValues),
  /** The turn's number, in a session that holds it without the turns before. */
  turn: asNumber,
  /** Counts the turns that one process gave the conversation, so that a gap shows a turn that is missing. */
  sequence: object(({ id, number }) => ({ id: asString(id) ?? "", number: asNumber(number) ?? 0 })),
  /** The text that the turn's function returned, by itself or in a field such as `text`. */
  answer: asString,
  /** The message of what the turn's function threw. */
  thrown: asString,
  /** The name and message of the error that ended the process, since nothing caught it. */
  uncaught: asString,
  /** Set for a library run that recorded the global clocks and timers. */
  entropy: flag,
  /** Set when a draw is known only by the code that made it, since the callers of a turn differ on replay. */
  shortSites: flag,
  /** Why the run was stopped before the agent had finished. */
  stopped: asString,
  rules: parseRules,
  /** The names of the secret variables that were set. */
  secretEnv: strings,
  /** The placeholders of those whose name does not give it, since they had another's value or a tag. */
  sharedSecrets: object(stringValues),
  warnings: strings,
};

/** Takes the attributes of a span or of a resource. */
export function readFacts(attributes: Attributes): Facts {
  const stored = asObject(parseJson(asString(attributes[Attr.facts]) ?? "{}"));
  const present = Object.entries(READERS).filter(([name]) => name in stored);
  return Object.fromEntries(present.map(([name, read]) => [name, read(stored[name])]));
}

function object<Value>(read: (fields: JsonObject) => Value): (value: unknown) => Value | undefined {
  return (value) => (isObject(value) ? read(value) : undefined);
}

function rootFolders({ project, home, temp }: JsonObject): RootFolders {
  return { project: asString(project) ?? "/", home: asString(home) ?? "/", temp: asString(temp) ?? "/" };
}

function strings(value: unknown): string[] | undefined {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : undefined;
}

function stringValues(fields: JsonObject): Record<string, string> {
  return Object.fromEntries(Object.entries(fields).map(([key, item]) => [key, String(item)]));
}

/** Sets, maps and rules are combined. For other fields the first value wins. */
export function mergeFacts(first: Facts, second: Facts): Facts {
  const union = (a: string[] = [], b: string[] = []) => (a.length + b.length ? [...new Set([...a, ...b])] : undefined);
  return {
    ...second,
    ...definedFields(first),
    proxy: union(first.proxy, second.proxy),
    tags: (first.tags ?? second.tags) && { ...second.tags, ...first.tags },
    rules: (first.rules ?? second.rules) && mergeRules(first.rules ?? NO_RULES, second.rules ?? NO_RULES),
    secretEnv: union(first.secretEnv, second.secretEnv),
    sharedSecrets: (first.sharedSecrets ?? second.sharedSecrets) && { ...second.sharedSecrets, ...first.sharedSecrets },
    startUp: (first.startUp ?? second.startUp) && { ...second.startUp, ...first.startUp },
    gaps: union(first.gaps, second.gaps),
    warnings: union(first.warnings, second.warnings),
  };
}
