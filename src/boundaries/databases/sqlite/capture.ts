/**
 * What the SQLite drivers share. They are synchronous, and open their file at once. So on replay the agent gets a
 * database in memory and statements that are not prepared, and the file is opened only if one has to go live.
 */
import fs from "node:fs";
import { currentPort, outsideRuns, type Port } from "../../../engine/port.js";
import { type AnyFunction, type BoundaryHost, intercept, type MethodCall } from "../../boundary.js";
import { refuse } from "../statement.js";
import { type Database, databases, type Native, runSql, type SqliteDriver, stateOf } from "./database.js";
import { onStatement, prepare } from "./prepared.js";

export type DatabaseClass = (new (...args: unknown[]) => Native) & { prototype: Native };

const IN_MEMORY = /^$|^(file:)?:memory:|^file:.*\bmode=memory\b/;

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

function onDatabase({ self, args, proceed }: MethodCall<Native>, name: string, driver: SqliteDriver): unknown {
  const state = stateOf(self);
  const onReal = (real: Native) => real[name]?.(...args);
  const send = () => (state.open ? onReal(state.open()) : proceed());
  if (/^(exec|serialize|sync)$/.test(name)) {
    const sql = name === "exec" ? String(args[0]) : name;
    const answer = runSql(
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
