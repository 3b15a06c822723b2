/**
 * What the SQLite drivers share. They are synchronous, and open their file at once. So on replay the agent gets a
 * database in memory and statements that are not prepared, and the file is opened only if one has to go live.
 */
import { hash } from "node:crypto";
import fs from "node:fs";
import { type JsonObject, parseJson } from "../../base/json.js";
import { currentPort, outsideRuns, type Port } from "../../engine/port.js";
import type { Serializer } from "../../session/values/serializer.js";
import { type AnyFunction, type BoundaryHost, intercept, type MethodCall } from "../boundary.js";
import { describeSql, givesRows } from "./sql.js";
import { databasePort, quietly, refuse, runStatement } from "./statement.js";

type Native = Record<string, AnyFunction>;
export type DatabaseClass = (new (...args: unknown[]) => Native) & { prototype: Native };

export interface SqliteDriver {
  name: string;
  /** The constructor's arguments for a database in memory. */
  inMemory(args: unknown[]): unknown[];
  serializers?: Serializer[];
  /** Gives a served row the form that the driver's have. */
  revive?(row: unknown): unknown;
}

interface Database {
  isPrivate: boolean;
  /** Set while the object is a stand-in. It opens the real one, and repeats on it what the agent has set up. */
  open?(): Native;
  opened?: Native;
  setUps: ((real: Native) => unknown)[];
}

interface Prepared {
  database: Native;
  sql: string;
  /** The calls that have changed how it gives its rows. */
  modes: Map<string, unknown[]>;
  /** Set for a stand-in. */
  prepare?(): Native;
}

const IN_MEMORY = /^$|^(file:)?:memory:|^file:.*\bmode=memory\b/;
const MODE = /^(pluck|raw|expand|safeIntegers|bind|set[A-Z]\w+)$/;
const NO_CHANGE = { changes: 0, lastInsertRowid: 0 };
const EMPTY: Record<string, unknown> = { run: NO_CHANGE, get: undefined, all: [], iterate: [] };
const BATCH_ROWS = 100;

const databases = new WeakMap<object, Database>();
const statements = new WeakMap<object, Prepared>();
const patched = new WeakSet<object>();

/** Patches the class, and gives what is to take its place. */
export function captureSqlite(host: BoundaryHost, Class: DatabaseClass, driver: SqliteDriver): DatabaseClass {
  const { prototype } = Class;
  const prepareNatively = prototype.prepare as AnyFunction;
  const patchStatements = (statement: object) => {
    const shared: Native = Object.getPrototypeOf(statement);
    if (!patched.has(shared)) patchMethods(host, shared, (call, name) => onStatement(call, name, driver));
    return shared;
  };
  const sample = (database: Native, args: unknown[]) =>
    prepareNatively.call(database, "select 1", ...args.slice(1)) as object;
  patchMethods(host, prototype, (call, name) => {
    if (name !== "prepare") return onDatabase(call, name, driver);
    return prepare(call, driver, (real) => patchStatements(real ?? sample(call.self, call.args)));
  });

  const construct = (_: unknown, args: unknown[], target: DatabaseClass) => {
    const make = (given: unknown[]): Native => outsideRuns(() => Reflect.construct(Class, given, target));
    const port = currentPort();
    const isPrivate = IN_MEMORY.test(String(args[0] ?? ""));
    const isStandIn = port?.isReplaying && !isPrivate;
    const made = make(isStandIn ? driver.inMemory(args) : args);
    const database: Database = { isPrivate, setUps: [] };
    const open = () => {
      database.opened ??= make([placeOf(args[0], port as Port), ...args.slice(1)]);
      for (const setUp of database.setUps.splice(0)) setUp(database.opened);
      return database.opened;
    };
    databases.set(made, Object.assign(database, isStandIn && { open }));
    return made;
  };
  return new Proxy<DatabaseClass>(Class, { construct });
}

function patchMethods(
  host: BoundaryHost,
  prototype: Native,
  handle: (call: MethodCall<Native>, name: string) => unknown,
) {
  patched.add(prototype);
  for (const [name, { value, writable }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (typeof value === "function" && writable && name !== "constructor")
      host.patch(
        prototype,
        name,
        intercept<Native>((call) => handle(call, name)),
      );
  }
}

/** A fork's live statements go to its own copy of the file, and of the log that may hold its latest rows. */
function placeOf(given: unknown, { files }: Port): unknown {
  const [, file = "", query = ""] = /^(?:file:(?:\/\/)?)?([^?]*)(\?.*)?$/s.exec(String(given)) ?? [];
  if (!files?.isRedirected || /^\w+:\/\//.test(file)) return given;
  const path = String(given).startsWith("file:") ? decodeURIComponent(file) : file;
  const place = files.realPath(path, { change: "edit" });
  if (fs.existsSync(files.realPath(`${path}-wal`))) files.realPath(`${path}-wal`, { change: "edit" });
  return query ? `file:${encodeURI(place)}${query}` : place;
}

function stateOf(database: Native): Database {
  if (!databases.has(database)) databases.set(database, { isPrivate: Boolean(database.memory), setUps: [] });
  return databases.get(database) as Database;
}

function onDatabase({ self, args, proceed }: MethodCall<Native>, name: string, driver: SqliteDriver): unknown {
  const state = stateOf(self);
  const onReal = (real: Native) => real[name]?.(...args);
  const send = () => (state.open ? onReal(state.open()) : proceed());
  if (/^(exec|serialize|sync)$/.test(name)) {
    const sql = name === "exec" ? String(args[0]) : name;
    const answer = run(
      self,
      driver,
      { sql, empty: undefined, stored: name === "exec" ? () => undefined : undefined },
      send,
    );
    return name === "exec" ? undefined : answer;
  }
  const port = /^(backup|applyChangeset|createTagStore)$/.test(name) ? currentPort() : undefined;
  if (port) refuse(port, `the call ${driver.name} ${name}`, "it is not recorded");
  if (port) return outsideRuns(send);
  if (name === "close") state.opened?.close?.();
  // The others, such as `function` and `loadExtension`, set the database up. `pragma` and `transaction` call those above.
  if (state.open && !/^(pragma|transaction|close)$/.test(name)) state.setUps.push(onReal);
  return proceed();
}

function prepare(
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

function onStatement({ self, args, proceed }: MethodCall<Native>, name: string, driver: SqliteDriver): unknown {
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
  if (name !== "iterate" || !port) return revived(run(database, driver, call, send));
  return inBatches(
    send,
    (after, fetch) =>
      revived(
        port.enter(() => run(database, driver, { ...call, details: { ...call.details, after } }, fetch)),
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

function run(
  database: Native,
  driver: SqliteDriver,
  call: { sql: string; details?: object; empty: unknown; stored?(): unknown },
  send: () => unknown,
) {
  const { isPrivate, open } = stateOf(database);
  const port = currentPort();
  if (!port) return send();
  const described = describeSql(driver.name, call.sql, call.details);
  if (!port.hasFullCapture) {
    if (described.isSetup && !isPrivate && !port.runsEffects && !port.tool) return call.empty;
    if (!isPrivate) refuse(port, `the statement ${described.name}`, "the session was recorded without its databases");
    return outsideRuns(send);
  }

  let isLive = false;
  const live = () => {
    isLive = true;
    return send();
  };
  const statement = { ...described, ...call, isPrivate, returns: "value" as const, serializers: driver.serializers };
  const isControl = described.control !== undefined && described.control !== "setting";
  // A served statement runs too where that has no effect outside, so that the database knows its rows or its transaction.
  const runsAnyway = isPrivate || (isControl && !open);
  const answer = runStatement(port, statement, live, runsAnyway ? undefined : database);
  if (isControl && open) quietly(() => execOnStandIn(database, call.sql));
  else if (runsAnyway && !isLive && (described.writes !== false || described.control)) quietly(send);
  return answer;
}

/** Drivers ask their native object whether it is in a transaction. */
function execOnStandIn(database: Native, sql: string): void {
  const state = stateOf(database);
  const { open } = state;
  state.open = undefined;
  try {
    database.exec?.(sql);
  } finally {
    state.open = open;
  }
}
