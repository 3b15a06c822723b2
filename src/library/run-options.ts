import { checkRules, mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { ConfigurationError } from "../base/errors.js";
import { Ignore, type IgnoreRules } from "../engine/matching/ignore.js";
import type { Provider } from "../providers/provider.js";
import { APIS } from "../providers/registry.js";
import { type WireApi, wireApiOf } from "../providers/wire-api.js";
import { shareRules } from "../runners/nested-rules.js";
import type { Serializer } from "../session/values/serializer.js";

/** JSON paths, and regular expressions for text, to leave out of matching. */
export type IgnoreOption =
  readonly (string | RegExp)[] | { paths?: readonly string[]; patterns?: readonly (string | RegExp)[] };

export interface RunOptions {
  redact?: RedactOption;
  ignore?: IgnoreOption;
  /** For your own classes in tools' arguments and results: a list, or an object keyed by name. */
  toolSerializers?: readonly Serializer[] | Record<string, Omit<Serializer, "name">>;
  /** Your own wire APIs, tried before the built-in ones. */
  providers?: readonly Provider[];
  /** Also record and replay the global clocks, random sources and timers. Default: false, which suits fake timers. */
  entropy?: boolean;
  /** Hosts, with or without a port, that a replay may connect to. */
  allowHosts?: readonly string[];
}

export interface RunSettings {
  rules: RedactionRules;
  ignore: IgnoreRules;
  serializers: readonly Serializer[];
  apis: readonly WireApi[];
  entropy: boolean | undefined;
  allowHosts: readonly string[] | undefined;
}

/** Throws for an option that cannot be used. If the whole process is a run, it gets the redaction rules at once. */
export function runSettings({
  redact,
  ignore = [],
  toolSerializers = [],
  providers = [],
  entropy,
  allowHosts,
}: RunOptions): RunSettings {
  const serializers = Array.isArray(toolSerializers)
    ? toolSerializers
    : Object.entries(toolSerializers).map(([name, serializer]) => ({ ...serializer, name }));
  const incomplete = serializers.find(
    (one) => !one.name || [one.test, one.serialize, one.deserialize].some((part) => typeof part !== "function"),
  );
  if (incomplete) {
    throw new ConfigurationError("A tool serializer is incomplete.", {
      next: "Give it name, test(value), serialize(value) and deserialize(stored).",
    });
  }
  const rules = rulesOf(redact);
  shareRules(rules);
  return {
    rules,
    ignore: ignoreRules(ignore),
    serializers,
    apis: [...providers.map(wireApiOf), ...APIS],
    entropy,
    allowHosts,
  };
}

function ignoreRules(option: IgnoreOption): IgnoreRules {
  const { paths = [], patterns = [] } = Array.isArray(option)
    ? {
        paths: option.filter((rule) => typeof rule === "string"),
        patterns: option.filter((rule) => rule instanceof RegExp),
      }
    : (option as Exclude<IgnoreOption, readonly unknown[]>);
  const rules = { paths: [...paths], patterns: [...patterns] };
  new Ignore(rules);
  return rules;
}

/** What to redact besides credentials, known key shapes and secret-named variables. */
export interface RedactOption {
  /** Regular expressions, or their sources. */
  patterns?: readonly (string | RegExp)[];
  /** JSON keys, header names and query names. */
  keys?: readonly string[];
  /** Environment variables whose values are secret. */
  env?: readonly string[];
}

export function rulesOf({ patterns = [], keys = [], env = [] }: RedactOption = {}): RedactionRules {
  const rules = mergeRules({ patterns: patterns.map(sourceOf), keys: [...keys], env: [...env] });
  checkRules(rules);
  return rules;
}

/** Rules are stored as sources alone. Dropping a flag would quietly leave secrets behind, so it is refused. */
function sourceOf(pattern: string | RegExp): string {
  if (typeof pattern === "string") return pattern;
  const flags = pattern.flags.replace(/[gd]/g, "");
  if (flags === "") return pattern.source;
  throw new ConfigurationError(`A redaction pattern cannot have the flag "${flags}".`, {
    next: "Spell it out in the pattern, as in [Ss]ecret.",
  });
}
