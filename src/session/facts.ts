import { Attr } from "../../exporters/attributes.js";
import { mergeRules, NO_RULES, parseRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { asNumber, asObject, asString, isObject, parseJson } from "../base/json.js";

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

/** What a track knows beyond its steps. Facts travel on whichever span ends next, so they outlive a crash. */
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

export function readFacts(span: StoredSpan): Facts {
  const text = stringAttribute(span, Attr.facts);
  if (text === undefined) return {};
  const {
    command,
    parent,
    process: identity,
    insideTool,
    proxy,
    exit,
    interrupted,
    timeZone,
    input,
    tags,
    thrown,
    entropy,
    stopped,
    rules,
    secretEnv,
    sharedSecrets,
    warnings,
  } = asObject(parseJson(text));
  return {
    command: strings(command),
    parent: isObject(parent) ? { id: asString(parent.id) ?? "", step: asNumber(parent.step) ?? 0 } : undefined,
    process: isObject(identity)
      ? {
          entry: asString(identity.entry) ?? "",
          args: strings(identity.args) ?? [],
          lineage: asString(identity.lineage) ?? "",
        }
      : undefined,
    insideTool: insideTool === true || undefined,
    proxy: strings(proxy),
    exit: isObject(exit) ? { code: asNumber(exit.code) ?? null, signal: asString(exit.signal) ?? null } : undefined,
    interrupted: interrupted === true || undefined,
    timeZone: asString(timeZone),
    input: asString(input),
    tags: stringMap(tags),
    thrown: asString(thrown),
    entropy: entropy === true || undefined,
    stopped: asString(stopped),
    rules: rules === undefined ? undefined : parseRules(rules),
    secretEnv: strings(secretEnv),
    sharedSecrets: stringMap(sharedSecrets),
    warnings: strings(warnings),
  };
}

function strings(value: unknown): string[] | undefined {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : undefined;
}

function stringMap(value: unknown): Record<string, string> | undefined {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, String(item)]))
    : undefined;
}

/** Lists add up, and for the rest the first word stands. */
export function mergeFacts(first: Facts, second: Facts): Facts {
  const union = (a: string[] = [], b: string[] = []) => (a.length + b.length ? [...new Set([...a, ...b])] : undefined);
  return {
    command: first.command ?? second.command,
    parent: first.parent ?? second.parent,
    process: first.process ?? second.process,
    insideTool: first.insideTool ?? second.insideTool,
    proxy: union(first.proxy, second.proxy),
    exit: first.exit ?? second.exit,
    interrupted: first.interrupted ?? second.interrupted,
    stopped: first.stopped ?? second.stopped,
    input: first.input ?? second.input,
    tags: (first.tags ?? second.tags) && { ...second.tags, ...first.tags },
    thrown: first.thrown ?? second.thrown,
    entropy: first.entropy ?? second.entropy,
    timeZone: first.timeZone ?? second.timeZone,
    rules: (first.rules ?? second.rules) && mergeRules(first.rules ?? NO_RULES, second.rules ?? NO_RULES),
    secretEnv: union(first.secretEnv, second.secretEnv),
    sharedSecrets: (first.sharedSecrets ?? second.sharedSecrets) && { ...second.sharedSecrets, ...first.sharedSecrets },
    warnings: union(first.warnings, second.warnings),
  };
}
