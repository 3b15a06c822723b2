import { EventEmitter } from "node:events";
import net from "node:net";
import { asObject, definedFields, isObject } from "../../../base/json.js";
import { outsideRuns } from "../../../engine/port.js";
import type { Serializer } from "../../../session/values/serializer.js";
import {
  type AnyFunction,
  type BoundaryHost,
  callBackInCallersRun,
  callbackOf,
  emitInCallersRun,
  intercept,
  type MethodCall,
  settleCallback,
} from "../../boundary.js";
import { fieldClass } from "../classes.js";
import { describeSql } from "../sql.js";
import { databasePort, mayDeferConnection, refuse, runStatement } from "../statement.js";

interface Config {
  host?: string;
  port: number;
  socketPath?: string;
  isServer?: boolean;
  stream?: unknown;
}

interface Command {
  sql: string;
  onResult?: AnyFunction;
  emit(...event: unknown[]): unknown;
  _queryOptions?: object;
}

type Connection = Record<"addCommand" | "execute" | "prepare" | "unprepare" | "close" | "emit", AnyFunction>;
type ConnectionClass = (new (options: { config: Config }) => Connection) & { prototype: Connection };

/** A callback's rows and fields or, for a query with no callback, its events. */
type Answer = unknown[];

const COLUMN = [
  "name",
  "orgName",
  "table",
  "orgTable",
  "schema",
  "characterSet",
  "columnLength",
  "columnType",
  "type",
  "flags",
  "decimals",
];
const columnClass: Serializer<Record<string, unknown>> = {
  name: "mysql2.Column",
  test: (value) => isObject(value) && value.constructor?.name === "ColumnDefinition",
  serialize: (column) => Object.fromEntries(COLUMN.map((name) => [name, column[name]])),
  deserialize: asObject,
};
const serializers = [columnClass, fieldClass("ResultSetHeader")];
/** For each connection that only seems to be open, how to open it. Commands wait in its queue until it is. */
const deferred = new WeakMap<Connection, () => void>();

export function captureMysql2(host: BoundaryHost): void {
  host.hookFile(/\/node_modules\/mysql2\/lib\/(base\/)?connection\.js$/, (Class: ConnectionClass) => {
    const { prototype } = Class;
    if (!Object.hasOwn(prototype, "addCommand")) return undefined;
    host.patch(prototype, "addCommand", intercept(addCommand));
    host.patch(prototype, "execute", intercept(execute));
    host.patch(prototype, "prepare", intercept(prepare));
    const construct = (_: unknown, [options]: [{ config: Config }], target: ConnectionClass) =>
      open(options.config, host, (config) => Reflect.construct(Class, [{ ...options, config }], target));
    return new Proxy(Class, { construct });
  });
  host.hookFile(
    /\/node_modules\/mysql2\/lib\/(base\/)?pool\.js$/,
    ({ prototype }: { prototype: Record<string, unknown> }) => {
      if (Object.hasOwn(prototype, "getConnection"))
        host.patch(prototype, "getConnection", intercept(callBackInCallersRun));
    },
  );
}

function open(config: Config, host: BoundaryHost, make: (config: Config) => Connection): Connection {
  if (!databasePort() || config.isServer || config.stream) return make(config);
  const stream = mayDeferConnection() ? new net.Socket() : undefined;
  const own =
    stream && Object.assign(Object.create(Object.getPrototypeOf(config)), config, { stream, connectTimeout: 0 });
  const connection = outsideRuns(() => make(own ?? config));
  emitInCallersRun(host, connection);
  if (!stream) return connection;
  const { socketPath: path, host: name, port } = config;
  deferred.set(connection, () => deferred.delete(connection) && stream.connect(path ? { path } : { host: name, port }));
  process.nextTick(() => Object.assign(connection, { _handshakePacket: {} }).emit("connect", {}));
  return connection;
}

function addCommand({ self: connection, args, proceed }: MethodCall<Connection>): unknown {
  const command = args[0] as Command;
  const port = databasePort();
  const kind = command.constructor.name;
  if (kind === "Query" && port) {
    const { onResult, emit } = command;
    const send = () =>
      new Promise<Answer>((resolve, reject) => {
        const events: Answer = [];
        if (onResult) command.onResult = (error, ...results) => (error ? reject(error) : resolve(results));
        // Held back, so that the agent hears of a live query as it does of a served one.
        command.emit = (...event) => !onResult && (event[0] === "end" ? resolve(events) : events.push(event));
        deferred.get(connection)?.();
        proceed();
      });
    const statement = statementOf(command.sql, asObject(command._queryOptions), !onResult && { events: true });
    const answer = runStatement(port, { ...statement, ...(!onResult && { empty: [] }) }, send, connection);
    settleCallback(answer, (error, results = []) => {
      const events = onResult ? [] : error ? [["error", error]] : (results as unknown[][]);
      for (const event of [...events, ["end"]]) emit.apply(command, event);
      onResult?.(error, ...results);
    });
    return command;
  }
  if (!deferred.has(connection)) return proceed();
  if (!["Ping", "Quit", "ResetConnection", "ChangeUser", "CloseStatement"].includes(kind)) {
    if (port) refuse(port, `the mysql2 command ${kind}`, "it is not recorded");
    deferred.get(connection)?.();
    return proceed();
  }
  if (kind === "Quit") connection.close();
  process.nextTick(() => {
    command.onResult?.(null);
    command.emit("end");
  });
  return command;
}

function statementOf(sql: string, { rowsAsArray, nestTables }: Record<string, unknown>, details: object | false) {
  const shape = definedFields({ rowsAsArray: rowsAsArray || undefined, nestTables });
  const described = describeSql("mysql2", sql, { ...shape, ...details });
  const header = {
    fieldCount: 0,
    affectedRows: 0,
    insertId: 0,
    info: "",
    serverStatus: 2,
    warningStatus: 0,
    changedRows: 0,
  };
  return { ...described, empty: described.writes === false ? [[], []] : [header, undefined], serializers };
}

function execute({ self: connection, args, proceed }: MethodCall<Connection>): unknown {
  const port = databasePort();
  if (!port) return proceed();
  const callback = callbackOf(args);
  const given = args.filter((arg) => arg !== callback);
  const options = typeof given[0] === "string" ? { sql: given[0] } : asObject(given[0]);
  const statement = statementOf(String(options.sql), options, { params: options.values ?? given[1] ?? [] });
  if (!callback) return runStatement(port, { ...statement, unservable: "it is executed with no callback" }, proceed);

  const send = () =>
    new Promise<Answer>((resolve, reject) => {
      proceed([given[0], given[1], (error: unknown, ...results: Answer) => (error ? reject(error) : resolve(results))]);
    });
  // A pool releases the connection when the command ends.
  const command = new EventEmitter();
  settleCallback(runStatement(port, statement, send, connection), (error, results = []) => {
    command.emit("end");
    callback(error, ...results);
  });
  return command;
}

/** The statement that the agent gets is executed through the connection, so that each execution is a step. */
function prepare({ self: connection, args, proceed }: MethodCall<Connection>): unknown {
  const port = databasePort();
  const callback = callbackOf(args);
  if (!port || !callback) return proceed();
  const [options] = args;
  const sql = String(asObject(options).sql ?? options);
  const send = () =>
    new Promise<object>((resolve, reject) => {
      const onPrepared = (error: unknown, made: { parameters: unknown; columns: unknown }) =>
        error ? reject(error) : resolve({ parameters: made.parameters, columns: made.columns });
      proceed([options, onPrepared]);
    });
  const statement = { name: "mysql2 PREPARE", input: { sql }, isSetup: true, empty: {}, serializers };
  const methods = {
    _connection: connection,
    query: sql,
    execute: (...rest: unknown[]) => connection.execute(options, ...rest),
    close: () => void connection.unprepare(options),
  };
  const prepared = runStatement(port, statement, send).then((described) => ({ ...described, ...methods }));
  return settleCallback(prepared, callback);
}
