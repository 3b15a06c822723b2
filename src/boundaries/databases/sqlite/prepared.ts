/** Prepared statements. On replay they are stand-ins, and are really prepared only if one has to go live. */
import { hash } from "node:crypto";
import { type JsonObject, parseJson } from "../../../base/json.js";
import { currentPort, outsideRuns } from "../../../engine/port.js";
import type { MethodCall } from "../../boundary.js";
import { givesRows } from "../sql.js";
import { databasePort } from "../statement.js";
import { type Native, runSql, type SqliteDriver, stateOf } from "./database.js";

interface Prepared {
  database: Native;
  sql: string;
  /** The calls that have changed how it gives its rows. */
  modes: Map<string, unknown[]>;
  /** Set for a stand-in. */
  prepare?(): Native;
}

const MODE = /^(pluck|raw|expand|safeIntegers|bind|set[A-Z]\w+)$/;
const NO_CHANGE = { changes: 0, lastInsertRowid: 0 };
const EMPTY: Record<string, unknown> = { run: NO_CHANGE, get: undefined, all: [], iterate: [] };
const BATCH_ROWS = 100;

const statements = new WeakMap<object, Prepared>();

export function prepare(
  { self: database, args, proceed }: MethodCall<Native>,
  driver: SqliteDriver,
  prototypeOf: (real?: object) => object,
) {
  const sql = String(args[0]);
  const { open } = stateOf(database);
  const port = databasePort();
  const natively = () => (open ? open().prepare?.(...args) : proceed()) as Native;
  const failure = {
    kind: "db" as const,
    name: `${driver.name} PREPARE`,
    input: { sql },
    serializers: driver.serializers,
  };
  const prepared: Prepared = { database, sql, modes: new Map() };
  const givesRowsIn = (live: unknown) => port?.fact(factName("rows", sql), String(live)) === "true";

  if (port?.isReplaying ?? (open && currentPort())) {
    if (port?.expects(failure)) port.invoke(failure, () => outsideRuns(natively));
    const reader = port ? givesRowsIn(givesRows(sql)) : givesRows(sql);
    const fields = {
      source: sql,
      sourceSQL: sql,
      expandedSQL: sql,
      database: args[1],
      reader,
      readonly: reader,
      busy: false,
    };
    const standIn = Object.create(prototypeOf(), Object.getOwnPropertyDescriptors(fields));
    let real: Native | undefined;
    statements.set(standIn, { ...prepared, prepare: () => (real ??= outsideRuns(natively)) });
    return standIn;
  }
  try {
    const real = natively();
    prototypeOf(real);
    statements.set(real, { ...prepared, database: open?.() ?? database });
    const reader: unknown = port && real.reader;
    if (typeof reader === "boolean" && reader !== givesRows(sql)) givesRowsIn(reader);
    return real;
  } catch (error) {
    port?.invoke(failure, () => {
      throw error;
    });
    throw error;
  }
}

function factName(what: string, sql: string): string {
  return `sqlite ${what} ${hash("sha256", sql).slice(0, 12)}`;
}

export function onStatement({ self, args, proceed }: MethodCall<Native>, name: string, driver: SqliteDriver): unknown {
  const sql = String(self.source ?? "");
  const { database = self, modes = new Map(), prepare, ...known } = statements.get(self) ?? { sql };
  const send = () => {
    if (!prepare) return proceed();
    const real = prepare();
    for (const [mode, given] of modes) if (statements.get(real)?.modes.get(mode) !== given) real[mode]?.(...given);
    return real[name]?.(...args);
  };
  if (MODE.test(name)) {
    // A client may learn from this whether a statement gives rows.
    if (prepare && name === "raw" && !self.reader)
      throw new TypeError("The raw() method is only for statements that return data");
    const result = prepare ? self : proceed();
    if (modes.get(name)?.length !== args.length || args.some((arg, at) => arg !== modes.get(name)[at]))
      modes.set(name, args);
    return result;
  }
  const port = databasePort();
  if (name === "columns" && port) {
    const live = port.unrecorded("connection") === "allow" ? outsideRuns(send) : [];
    const columns = port.fact(factName(name, known.sql), JSON.stringify(live));
    return port.isReplaying ? parseJson(columns) : live;
  }
  if (!Object.hasOwn(EMPTY, name)) return send();

  const details: JsonObject = { ...(args.length > 0 && { params: args }), ...Object.fromEntries(modes) };
  const call = { sql: known.sql, details: { ...details, method: name }, empty: EMPTY[name] };
  const revived = (rows: unknown) =>
    port?.isReplaying && driver.revive && name !== "run" ? driver.revive(rows) : rows;
  if (name !== "iterate" || !port) return revived(runSql(database, driver, call, send));
  return inBatches(
    send,
    (after, fetch) =>
      revived(
        port.enter(() => runSql(database, driver, { ...call, details: { ...call.details, after } }, fetch)),
      ) as unknown[],
  );
}

/** A step for each row would be too many, and one for them all would read more than the agent may want. */
function* inBatches(
  open: () => unknown,
  step: (after: number, fetch: () => unknown[]) => unknown[],
): Generator<unknown> {
  let iterator: Iterator<unknown> | undefined;
  let fetched = 0;
  const fetchFrom = (after: number) => {
    iterator ??= open() as Iterator<unknown>;
    const rows: unknown[] = [];
    while (rows.length < BATCH_ROWS) {
      const { done, value } = iterator.next();
      if (done) break;
      if (fetched++ >= after) rows.push(value);
    }
    return rows;
  };
  try {
    for (let after = 0, isFull = true; isFull; after += BATCH_ROWS) {
      const rows = step(after, () => fetchFrom(after));
      isFull = rows.length === BATCH_ROWS;
      yield* rows;
    }
  } finally {
    iterator?.return?.();
  }
}
