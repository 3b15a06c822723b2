import { checkRules, mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { assertConfig } from "../base/assertions.js";
import { AllowedHosts } from "../boundaries/guard/target.js";
import { Ignore, type IgnoreRules } from "../engine/matching/ignore.js";
import type { Provider } from "../providers/provider.js";
import { APIS } from "../providers/registry.js";
import { wireApiOf } from "../providers/wire-api.js";
import { shareRules } from "../runners/nested-rules.js";
import type { Serializer } from "../session/values/serializer.js";

/** JSON paths, regular expressions for text, and request headers, to leave out of matching. */
export type IgnoreOption =
  | readonly (string | RegExp)[]
  | { paths?: readonly string[]; patterns?: readonly (string | RegExp)[]; headers?: readonly string[] };

export interface RunOptions {
  redact?: RedactOption;
  ignore?: IgnoreOption;
  /** For your own classes in tools' arguments and results: a list, or an object keyed by name. */
  toolSerializers?: readonly Serializer[] | Record<string, Omit<Serializer, "name">>;
  /** Your own wire APIs, tried before the built-in ones. */
  providers?: readonly Provider[];
  /** Record and replay the global clocks, random sources and timers. Fake ones are left alone. Default: true. */
  entropy?: boolean;
  /** Hosts, with or without a port, that a replay may connect to. */
  allowHosts?: readonly string[];
  /** Hosts, with or without a port, whose traffic is not a step, and is swallowed on replay. */
  ignoreHosts?: readonly string[];
  /** Let what a session cannot serve run for real. Default: false. */
  runEffects?: boolean;
}

export type RunSettings = ReturnType<typeof runSettings>;

/** Throws for an option that cannot be used. If the whole process is a run, it gets the redaction rules at once. */
export function runSettings(options: RunOptions) {
  const { redact, ignore = [], toolSerializers = [], providers = [], entropy, ...rest } = options;
  const serializers: readonly Serializer[] = Array.isArray(toolSerializers)
    ? toolSerializers
    : Object.entries(toolSerializers).map(([name, serializer]) => ({ ...serializer, name }));
  const isComplete = ({ name, test, serialize, deserialize }: Serializer) =>
    name && [test, serialize, deserialize].every((part) => typeof part === "function");
  const next = "Give it name, test(value), serialize(value) and deserialize(stored).";
  assertConfig(serializers.every(isComplete), "A tool serializer is incomplete.", next);
  const rules = rulesOf(redact);
  shareRules(rules);
  const apis = [...providers.map(wireApiOf), ...APIS];
  const { allowHosts, ignoreHosts, runEffects } = rest;
  // Made only to have a bad host refused now.
  new AllowedHosts(ignoreHosts);
  return { rules, ignore: ignoreRules(ignore), serializers, apis, entropy, allowHosts, ignoreHosts, runEffects };
}

function ignoreRules(option: IgnoreOption): IgnoreRules {
  if (Array.isArray(option)) {
    const patterns = option.filter((rule) => rule instanceof RegExp);
    return ignoreRules({ paths: option.filter((rule) => typeof rule === "string"), patterns });
  }
  const { paths = [], patterns = [], headers } = option as Exclude<IgnoreOption, readonly unknown[]>;
  const rules = { paths: [...paths], patterns: [...patterns], headers: headers?.slice() };
  // Made only to have a bad rule refused now.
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
  /** Kinds of personal data. */
  presets?: readonly ("email" | "phone" | "card" | "iban" | (string & {}))[];
}

export function rulesOf({ patterns = [], keys = [], env = [], presets = [] }: RedactOption = {}): RedactionRules {
  const rules = mergeRules({ patterns: patterns.map(sourceOf), keys: [...keys], env: [...env], presets: [...presets] });
  checkRules(rules);
  return rules;
}

/** Rules are stored as sources alone. Dropping a flag would quietly leave secrets behind, so it is refused. */
function sourceOf(pattern: string | RegExp): string {
  if (typeof pattern === "string") return pattern;
  const flags = pattern.flags.replace(/[gd]/g, "");
  const next = "Spell it out in the pattern, as in [Ss]ecret.";
  assertConfig(flags === "", `A redaction pattern cannot have the flag "${flags}".`, next);
  return pattern.source;
}
