import { Attr } from "../../exporters/attributes.js";
import { mergeRules, NO_RULES, parseRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import type { Attributes } from "../../exporters/span.js";
import { asNumber, asObject, asString, definedFields, isObject, type JsonObject, parseJson } from "../base/json.js";

/** Spans of ours that are not steps. A track has one `start` and, unless it was killed, one `end`. */
export type MarkerKind = "start" | "journal" | "end";

export interface Exit {
  code: number | null;
  signal: string | null;
}

/** How replay finds a process again. */
export interface ProcessIdentity {
  /** The entry script, relative to where the run began. */
  entry: string;
  args: string[];
  /** Which child of which child it was, as in `/0/2`. */
  lineage: string;
}

/** The session that a fork was made from, and the step at which it left. */
export interface Parent {
  id: string;
  step: number;
}

/** What a track knows beyond its steps. Facts are stored on whichever span ends next, so they survive a crash. */
export interface Facts {
  /** For display only: a session may come from a stranger, so this is never run. */
  command?: string[];
  parent?: Parent;
  process?: ProcessIdentity;
  /** Set for a process started by a tool, which replay does not start. */
  insideTool?: boolean;
  /** Set for a track recorded by the proxy: the base URLs behind it. They sort steps, and are never called. */
  proxy?: string[];
  exit?: Exit;
  /** Set when a signal from outside, such as Ctrl-C, reached the run. */
  interrupted?: boolean;
  timeZone?: string;
  /** What started the turn, as an encoded value. */
  input?: string;
  tags?: Record<string, string>;
  /** The message of what the turn's function threw. */
  thrown?: string;
  /** Set for a library run that recorded the global clocks and timers. */
  entropy?: boolean;
  /** Why the run was stopped before the agent had finished. */
  stopped?: string;
  rules?: RedactionRules;
  /** The names of the secret variables that were set. */
  secretEnv?: string[];
  /** The placeholders of those that had another's value, and so do not have one named after them. */
  sharedSecrets?: Record<string, string>;
  warnings?: string[];
}

/** One lenient reader for each fact: a value of the wrong type reads as absent. */
const READERS: { [Name in keyof Required<Facts>]: (stored: unknown) => Facts[Name] } = {
  command: strings,
  parent: object(({ id, step }) => ({ id: asString(id) ?? "", step: asNumber(step) ?? 0 })),
  process: object(({ entry, args, lineage }) => ({
    entry: asString(entry) ?? "",
    args: strings(args) ?? [],
    lineage: asString(lineage) ?? "",
  })),
  insideTool: flag,
  proxy: strings,
  exit: object(({ code, signal }) => ({ code: asNumber(code) ?? null, signal: asString(signal) ?? null })),
  interrupted: flag,
  timeZone: asString,
  input: asString,
  tags: object(stringValues),
  thrown: asString,
  entropy: flag,
  stopped: asString,
  rules: parseRules,
  secretEnv: strings,
  sharedSecrets: object(stringValues),
  warnings: strings,
};

/** Takes the attributes of a span or of a resource. */
export function readFacts(attributes: Attributes): Facts {
  const text = attributes[Attr.facts];
  if (typeof text !== "string") return {};
  const stored = asObject(parseJson(text));
  const present = Object.entries(READERS).filter(([name]) => name in stored);
  return Object.fromEntries(present.map(([name, read]) => [name, read(stored[name])]));
}

function flag(value: unknown): true | undefined {
  return value === true || undefined;
}

function object<Value>(read: (fields: JsonObject) => Value): (value: unknown) => Value | undefined {
  return (value) => (isObject(value) ? read(value) : undefined);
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
    warnings: union(first.warnings, second.warnings),
  };
}
