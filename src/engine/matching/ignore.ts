import type { SameValues } from "../../../exporters/redaction/same-values.js";
import { messageOf, RewindError } from "../../base/errors.js";
import type { JsonDifference, JsonPath } from "../../base/json-difference.js";
import type { Roots } from "../../session/roots.js";

/** What to leave out of matching: JSON paths, regular expressions for text, and headers. */
export interface IgnoreRules {
  paths?: string[];
  patterns?: (string | RegExp)[];
  headers?: string[];
}

/** The user's rules, the folders that may have moved since the recording, and the run's way to compare hidden values. */
export interface MatchRules extends IgnoreRules {
  roots?: Pick<Roots, "asRecorded">;
  hidden?: SameValues;
}

const ANY_KEY = Symbol("any key");
const ANY_DEPTH = Symbol("any depth");
type PathPattern = (string | typeof ANY_KEY | typeof ANY_DEPTH)[];

const PATH_PART = /(\.\.)|\.?([^.[\]]+)|\[(\d+|\*)\]|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\]/gy;

/** Compiled rules. The constructor throws BAD_INPUT for one that cannot be used. */
export class Ignore {
  private readonly paths: PathPattern[];
  private readonly patterns: RegExp[];
  /** It is applied to both sides, since a fork that was made in another checkout names both. */
  readonly withRecordedRoots: (text: string) => string;

  readonly headers: string[];
  readonly hidden: SameValues | undefined;

  constructor({ paths = [], patterns = [], headers = [], roots, hidden }: MatchRules = {}) {
    this.headers = headers.map((name) => name.toLowerCase());
    this.hidden = hidden;
    this.withRecordedRoots = (text) => roots?.asRecorded(text) ?? text;
    this.paths = paths.map(parsePath);
    this.patterns = patterns.map(parsePattern);
  }

  mask(text: string): string {
    return this.patterns.reduce((masked, pattern) => masked.replace(pattern, ""), text);
  }

  tolerates(difference: JsonDifference): boolean {
    return this.paths.some((pattern) => covers(pattern, difference.path)) || this.toleratesText(difference);
  }

  toleratesText({ expected, actual }: Omit<JsonDifference, "path">): boolean {
    if (typeof expected !== typeof actual || typeof expected === "object") return false;
    const [before, now] = [this.mask(String(expected)), this.mask(String(actual))];
    return before === now || this.hidden?.agree(before, now) === true;
  }
}

/** Whether `path` is at or below what `pattern` names. */
function covers(pattern: PathPattern, path: JsonPath): boolean {
  const [first, ...rest] = pattern;
  if (first === undefined) return true;
  if (first === ANY_DEPTH) return path.some((_, index) => covers(rest, path.slice(index)));
  return path.length > 0 && (first === ANY_KEY || first === String(path[0])) && covers(rest, path.slice(1));
}

function parsePath(text: string): PathPattern {
  const rest = text.replace(/^\$(?=[.[]|$)/, "");
  const parts = [...rest.matchAll(PATH_PART)];
  if (parts.map(([whole]) => whole).join("") !== rest || parts.length === 0 || parts.at(-1)?.[1]) {
    throw new RewindError("BAD_INPUT", `${JSON.stringify(text)} is not a JSON path to a part of a request.`, {
      next: "Write it as the drift report does, such as $.metadata.id, $.messages[*].name or $..timestamp.",
    });
  }
  return parts.map(([, anyDepth, key, index, doubleQuoted, singleQuoted]) => {
    if (anyDepth) return ANY_DEPTH;
    if (doubleQuoted) return JSON.parse(doubleQuoted);
    return singleQuoted ?? ((key ?? index) === "*" ? ANY_KEY : (key ?? index));
  });
}

function parsePattern(source: string | RegExp): RegExp {
  try {
    return new RegExp(source, typeof source === "string" ? "g" : `g${source.flags.replace(/[gy]/g, "")}`);
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot use the pattern to ignore. ${messageOf(cause)}`, { cause });
  }
}
