/** Postgres.js, in which a query is a promise that is handed to its `handler` when it is first awaited. */
import net from "node:net";
import { definedFields, isObject } from "../../../base/json.js";
import { outsideRuns, type Port } from "../../../engine/port.js";
import type { Serializer } from "../../../session/values/serializer.js";
import { type AnyFunction, type BoundaryHost, intercept, type MethodCall } from "../../boundary.js";
import { callerOf } from "../../stack.js";
import { errorClasses } from "../classes.js";
import { describeSql } from "../sql.js";
import { databasePort, mayDeferConnection, runStatement } from "../statement.js";

interface Query extends Promise<unknown> {
  strings: string[];
  args: unknown[];
  executed: boolean;
  handle(): unknown;
  handler(query: Query): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
  forEachFn?: AnyFunction;
  options?: { onexecute?(connection: object): void };
  [more: string]: unknown;
}

interface Sql extends AnyFunction {
  unsafe(text: string): Query;
  reserve(): Promise<Sql>;
  release?(): void;
}

class Result extends Array {
  static override get [Symbol.species]() {
    return Array;
  }
}

const classes: Record<string, unknown> = {};
const resultClass: Serializer<Result & Record<string, unknown>, { rows: unknown[] }> = {
  name: "postgres.Result",
  test: (value) => Array.isArray(value) && value.constructor.name === "Result",
  serialize: (result) => {
    const columns = (result.columns as object[] | null)?.map((column) => JSON.parse(JSON.stringify(column)));
    return { rows: [...result], count: result.count, command: result.command, columns };
  },
  deserialize({ rows, ...rest }) {
    const hidden = Object.entries(rest).map(([name, value]) => [name, { value, writable: true }]);
    return Object.defineProperties(Result.from(rows), Object.fromEntries(hidden)) as never;
  },
};
const serializers = [errorClasses("postgres", classes), resultClass];
/** The queries of a connection that only seems to be reserved, and how to get one that is. */
const reservations = new WeakMap<Query, () => Promise<Sql>>();
const patched = new WeakSet<object>();

export function capturePostgres(host: BoundaryHost): void {
  host.hookPackage({
    specifiers: ["postgres"],
    wrap: { default: intercept(({ proceed }) => withDeferredConnections(proceed() as Sql)) },
    onLoad(exports) {
      const postgres = (exports.default ?? exports) as ((options: object) => Sql) & Record<string, unknown>;
      const prototype: Query = Object.getPrototypeOf(outsideRuns(() => postgres({}).unsafe("")));
      if (patched.has(prototype)) return;
      patched.add(prototype);
      classes.PostgresError = postgres.PostgresError;
      host.patch(prototype, "handle", intercept(handle));
      host.patch(net.Socket.prototype, "connect", intercept(connect));
    },
  });
}

/** A transaction opens its connection before it sends a statement, and the guard would take that for unrecorded traffic. */
function connect({ proceed }: MethodCall<unknown>): unknown {
  return databasePort()?.isReplaying === false && callerOf(connect) === "postgres" ? outsideRuns(proceed) : proceed();
}

function handle({ self: query, proceed }: MethodCall<Query>): unknown {
  const port = query.executed ? undefined : databasePort();
  if (!port) return proceed();
  const { handler } = query;
  const reserve = reservations.get(query);
  const handOver = () =>
    reserve
      ? reserve().then(
          (sql) => sql.unsafe("").handler(query),
          (error) => query.reject(error),
        )
      : handler(query);

  const run = () => {
    const { sql, params } = textOf(query);
    const described = describeSql(
      "postgres",
      sql,
      definedFields({ params: params.length > 0 ? params : undefined, raw: query.isRaw }),
    );
    const empty = Object.assign(new Result(), { count: 0, command: described.name.split(" ")[1], columns: [] });
    const statement = { ...described, empty, serializers };
    if (query.cursorFn || query.streaming || query.onlyDescribe || query.strings.length === 0) {
      const unservable = "the cursors, streams, files and batches of Postgres.js are not recorded";
      return runStatement(port, { ...statement, unservable }, handOver, reserve);
    }
    // The agent is told of a live result as it is of a served one.
    const { resolve, reject, forEachFn } = query;
    const send = () =>
      new Promise((onResult, onError) => {
        Object.assign(query, { resolve: onResult, reject: onError, forEachFn: undefined });
        handOver();
      });
    const deliver = (result: unknown) => {
      if (port.isReplaying && query.resolve === resolve) query.options?.onexecute?.(noConnection(port));
      for (const row of forEachFn ? (result as unknown[]).splice(0) : []) forEachFn?.(row, result);
      resolve.call(query, result);
    };
    return runStatement(port, statement, send, reserve)
      .then(deliver)
      .catch((error) => reject.call(query, error));
  };
  query.handler = Object.assign(() => void (async () => run())().catch((error) => query.reject(error)), handler);
  return proceed();
}

/** Version 3 takes a transaction's connection from its first statement, unless `begin` could be replaced. */
function noConnection(port: Port): object {
  const why = "its transaction began in the recording. Load rewind-otel/register first";
  const execute = async (query: Query) => {
    query.reject(new Error(`A new statement cannot be sent, since ${why}.`));
    port.cannotServe("a new statement of Postgres.js", why);
  };
  return {
    queue: { remove() {} },
    idleTimer: { cancel() {} },
    execute: (query: Query) => execute(query).catch(Boolean),
  };
}

/** A query as the agent wrote it, with its fragments put in. Helpers such as `sql(object)` count as parameters. */
function textOf({ strings, args }: Query, params: unknown[] = []): { sql: string; params: unknown[] } {
  const isQuery = (value: unknown): value is Query => isObject(value) && "strings" in value && "handler" in value;
  const plain = (value: unknown): unknown => {
    if (isQuery(value)) return textOf(value);
    if (Array.isArray(value)) return value.map(plain);
    const isHelper = isObject(value) && /^(Identifier|Builder|Parameter|Join)$/.test(value.constructor?.name);
    return isHelper ? Object.values(value).map(plain) : value;
  };
  const part = (value: unknown) => (isQuery(value) ? textOf(value, params).sql : `$${params.push(plain(value))}`);
  if (!("raw" in strings)) params.push(...args.map(plain));
  return { sql: strings.map((text, index) => (index > 0 ? part(args[index - 1]) : "") + text).join(""), params };
}

/** `begin` and `reserve` take a connection before any statement, so replay has its own. */
function withDeferredConnections(sql: Sql & { begin?: AnyFunction }): Sql {
  const { begin, reserve } = sql;
  const standIn = () => reservedStandIn(sql, () => outsideRuns(reserve));
  sql.reserve = () => (mayDeferConnection() ? Promise.resolve(standIn()) : reserve());
  sql.begin = (...args) => {
    if (!mayDeferConnection()) return begin?.(...args);
    const [mode = ""] = args.filter((arg) => typeof arg === "string");
    const reserved = standIn();
    const statements = [`begin ${mode.replace(/[^a-z ]/gi, "")}`, "commit", "rollback"];
    return transaction(reserved, statements, args.at(-1) as AnyFunction).finally(reserved.release);
  };
  return sql;
}

function reservedStandIn(sql: Sql, reserve: () => Promise<Sql>): Sql {
  let real: Promise<Sql> | undefined;
  const connection = () => (real ??= reserve());
  const marking = intercept(({ proceed }) => {
    const result = proceed();
    if (result instanceof Promise) reservations.set(result as Query, connection);
    return result;
  });
  const release = () => void real?.then((taken) => taken.release?.(), Boolean);
  const standIn: Sql = Object.assign((...args: unknown[]) => marking(sql)(...args), sql, {
    unsafe: marking(sql.unsafe),
    release,
  });
  let savepoints = 0;
  const savepoint = (...args: unknown[]) => {
    const name = `s${savepoints++}`;
    return transaction(standIn, [`savepoint ${name}`, "", `rollback to ${name}`], args.at(-1) as AnyFunction);
  };
  return Object.assign(standIn, { savepoint, begin: savepoint });
}

/** Sends the statements that the driver's own would. */
async function transaction(sql: Sql, [begin = "", commit, rollback = ""]: string[], work: AnyFunction) {
  await sql.unsafe(begin);
  let undone: Promise<unknown> | undefined;
  const undo = () => (undone ??= sql.unsafe(rollback).then(() => {}));
  const scoped = Object.assign((...args: unknown[]) => sql(...args), sql, { rollback: undo });
  let result: unknown;
  try {
    const given = work(scoped);
    result = await (Array.isArray(given) ? Promise.all(given) : given);
  } catch (error) {
    await undo();
    throw error;
  }
  await (undone ?? (commit && sql.unsafe(commit)));
  return result;
}
