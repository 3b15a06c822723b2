/** What the text of an SQL statement says about it. It is not parsed: a statement that is not recognised is a write. */
import type { Statement } from "./statement.js";

const COMMENTS_AND_STRINGS = /--[^\n]*|\/\*[\s\S]*?\*\/|'(?:[^']|'')*'/g;
const CONTROLS: [RegExp, Statement["control"]][] = [
  [/^(savepoint|release|rollback( \w+)? to)\b/, "within"],
  [/^(begin|start transaction)\b/, "begin"],
  [/^(commit|end|rollback|abort)\b/, "end"],
];
const READ = /^(select|with|values|table|show|explain|describe|pragma)\b/;
const CHANGE = /\b(insert|(?<!for )update|delete|merge|into)\b/;
const SETTING = /^(set|use) |^pragma [\w.]+ ?=/;
/** These say whose rows a connection may see, so they are part of the work and not of setting up. */
const CHOOSES_ROWS = /^set (local |(session )?(role|authorization)\b|(session )?\w+\.|@)/;
const ONLY_IF_MISSING = /^(create|alter) .*\bif not exists\b/;
const SCHEMA_CHANGE = /^(create|alter|drop|comment|do) /;
const ABOUT_SCHEMA =
  /^pragma |^select (1|(now|version|current_\w+|pg_(try_)?advisory_\w+)\(.*\))( as \w+)?$|\b(information_schema|pg_(catalog|class|tables|indexes|type|extension|namespace|constraint)|sqlite_(master|schema)|pragma_\w+|\w*_migrations)\b/;
const TARGET =
  /^(?:set|pragma) ([\w.]+)|\b(?:from|into|update|table|index|schema)(?: if(?: not)? exists)? ([^\s(),;]+)/;

/** `details` are the parameters, and whatever else decides the answer. */
export function describeSql(driver: string, sql: string, details: object = {}): Omit<Statement, "empty"> {
  const parts = partsOf(sql);
  const [first = ""] = parts;
  const [, verb = "statement"] = /^(\w+)/.exec(first) ?? [];
  const [pattern, control] = (parts.length === 1 && CONTROLS.find(([one]) => one.test(first))) || [];
  if (pattern) {
    // A savepoint's name is often random, and says nothing.
    const text = control === "within" ? (pattern.exec(first)?.[0] ?? "") : first;
    return { name: `${driver} ${verb.toUpperCase()}`, input: { sql: text }, control };
  }
  const [, setting, table = setting] = TARGET.exec(first) ?? [];
  const all = (test: (part: string) => boolean) => parts.every(test);
  const isLasting = (part: string) => SETTING.test(part) || ONLY_IF_MISSING.test(part);
  return {
    name: [driver, verb.toUpperCase(), table?.replace(/["`[\]]/g, "")].filter(Boolean).join(" "),
    input: { sql, ...details },
    writes: !all((part) => SETTING.test(part) || (READ.test(part) && !CHANGE.test(part))),
    isSetup: all((part) => (isLasting(part) && !CHOOSES_ROWS.test(part)) || ABOUT_SCHEMA.test(part)),
    changesSchema: all((part) => SCHEMA_CHANGE.test(part)),
    control: all(isLasting) ? "setting" : undefined,
    unservable: verb === "listen" ? "notifications are not recorded" : undefined,
  };
}

/** Whether a statement gives rows, as far as its text tells. */
export function givesRows(sql: string): boolean {
  const [first = ""] = partsOf(sql);
  return /\breturning\b/.test(first) || (READ.test(first) && !CHANGE.test(first) && !SETTING.test(first));
}

function partsOf(sql: string): string[] {
  const bare = sql.replace(COMMENTS_AND_STRINGS, (found) => (found.startsWith("'") ? "''" : " "));
  const parts = bare.toLowerCase().replace(/\s+/g, " ").split(";");
  return parts.map((part) => part.replace(/^[ (]+| $/g, "")).filter(Boolean);
}
