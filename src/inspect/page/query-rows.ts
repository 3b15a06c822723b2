/** A database's answer as tables, in whichever shape its driver gave it. */
import { asObject, asString, isObject } from "../../base/json.js";
import type { StepValues } from "../../session/step-values.js";
import { describeValue } from "../../session/values/describe.js";
import { TAG } from "../../session/values/serializer.js";

const MAX_ROWS = 1000;

export interface RowTable {
  columns: string[];
  /** The first of them. A cell is null for a null, and empty where a document lacks the field. */
  rows: (string | null)[][];
  count: number;
  /** For a statement that gives no rows, as in `UPDATE 3`. */
  outcome?: string;
}

export function statementOf(input: unknown): string {
  return asString(asObject(input).sql) ?? describeValue(input);
}

export function queryOf({ input, output }: StepValues) {
  const { sql, ...parameters } = asObject(input);
  const rest = typeof sql === "string" ? Object.entries(parameters) : [];
  return {
    statement: statementOf(input),
    parameters: rest.map(([name, value]) => `${name}: ${describeValue(value)}`).join("\n"),
    tables: tablesIn(output),
  };
}

/** An answer that holds no rows, such as a text or a count, has no table. */
function tablesIn(stored: unknown): RowTable[] {
  const value = untagged(stored);
  if (isResult(value)) {
    const { rows, fields, columns, command, rowCount, count } = asObject(value);
    const table = tableOf(rows as unknown[], fields ?? columns);
    const outcome = [command, rowCount ?? count]
      .filter((part) => !isObject(part))
      .join(" ")
      .trim();
    return [table.columns.length > 0 ? table : { ...table, outcome }];
  }
  if (!Array.isArray(value)) return isObject(value) && !(TAG in value) ? [tableOf([value])] : [];
  if (value.length > 0 && value.every(isResult)) return value.flatMap(tablesIn);
  // MySQL's driver gives the rows, or what was changed, and then the columns.
  const [first, columns] = value;
  const hasTag = (item: unknown) => String(asObject(item)[TAG]).startsWith("mysql2.");
  if (hasTag(first)) return tablesIn(first);
  if (Array.isArray(first) && Array.isArray(columns) && columns.some(hasTag)) return [tableOf(first, columns)];
  const isRow = (row: unknown) => Array.isArray(row) || (isObject(row) && !(TAG in row));
  return [tableOf(value.every(isRow) ? value : value.map((one) => ({ value: one })))];
}

function isResult(value: unknown): boolean {
  const { rows, command } = asObject(value);
  return Array.isArray(rows) && command !== undefined;
}

/** The fields of a driver's own class. */
function untagged(stored: unknown): unknown {
  const { [TAG]: tag, value } = asObject(stored);
  return tag !== undefined && isObject(value) && /Result/.test(String(tag)) ? value : stored;
}

function tableOf(all: unknown[], described?: unknown): RowTable {
  const rows = all.slice(0, MAX_ROWS).map((row) => new Map(Object.entries(Object(row))));
  const names = (Array.isArray(described) ? described : []).map((column) => {
    const { name, value } = asObject(column);
    return String(name ?? asObject(value).name);
  });
  const keys = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  return {
    columns: rows.length === 0 ? names : keys.map((key, at) => (Array.isArray(all[0]) ? (names[at] ?? key) : key)),
    rows: rows.map((row) => keys.map((key) => (row.has(key) ? cell(row.get(key)) : ""))),
    count: all.length,
  };
}

function cell(stored: unknown): string | null {
  const value = asText(stored);
  return value === null || typeof value === "string" ? value : describeValue(value);
}

/** Some drivers are captured before they turn the server's bytes into text. */
function asText(stored: unknown): unknown {
  return Array.isArray(stored) ? stored.map(asText) : (asObject(asObject(stored).value).utf8 ?? stored);
}
