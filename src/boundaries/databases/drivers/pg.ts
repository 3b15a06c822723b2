import { asObject, definedFields, isObject } from "../../../base/json.js";
import { outsideRuns } from "../../../engine/port.js";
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
import { type Class, errorClasses, fieldClass } from "../classes.js";
import { describeSql } from "../sql.js";
import { databasePort, mayDeferConnection, runStatement } from "../statement.js";

interface Client {
  emit: unknown;
  connect: AnyFunction;
  query: AnyFunction;
  release?(error?: unknown): void;
}

interface Pool extends Client {
  options: object;
  Client: new (options: object) => Client;
  newClient: AnyFunction;
}

const classes: Record<string, Class> = {};
const serializers = [errorClasses("pg", classes), fieldClass("PostgresInterval", () => classes.PostgresInterval)];
/** For each client that only seems to be connected, how to get one that is. */
const deferred = new WeakMap<Client, () => Promise<Client>>();
const spareClients = new WeakMap<Pool, Client[]>();

export function capturePg(host: BoundaryHost): void {
  host.hookFile(
    /\/pg-protocol\/dist\/messages\.js$/,
    ({ DatabaseError }) => void Object.assign(classes, { DatabaseError }),
  );
  host.hookFile(
    /\/postgres-interval\/index\.js$/,
    (PostgresInterval) => void Object.assign(classes, { PostgresInterval }),
  );
  host.hookFile(/\/node_modules\/pg\/lib\/(native\/)?client\.js$/, ({ prototype }: { prototype: Client }) => {
    host.patch(
      prototype,
      "query",
      intercept<Client>((call) => query(call, call.self)),
    );
    host.patch(
      prototype,
      "connect",
      intercept<Client>((call) => connect(call, host)),
    );
  });
  host.hookFile(/\/node_modules\/pg-pool\/index\.js$/, ({ prototype }: { prototype: Pool }) => {
    host.patch(
      prototype,
      "query",
      intercept<Client>((call) => query(call, undefined)),
    );
    host.patch(prototype, "connect", intercept(checkOut));
    // A pool opens a connection in the context of whoever released another, and runs the app's hooks on it.
    host.patch(
      prototype,
      "newClient",
      intercept(({ proceed }) => outsideRuns(proceed)),
    );
  });
}

function query({ self, args, proceed }: MethodCall<Client>, connection: Client | undefined): unknown {
  const config = typeof args[0] === "string" ? { text: args[0] } : asObject(args[0]);
  const callback = callbackOf([config.callback, ...args]);
  const isCursor = typeof config.submit === "function";
  const sent = isCursor
    ? args
    : [config.callback ? { ...config, callback: undefined } : args[0], ...args.slice(1, 2).filter(Array.isArray)];
  const send = () =>
    deferred
      .get(self)?.()
      .then((real) => real.query(...sent)) ?? proceed(sent);
  const port = databasePort();
  if ((!port && !deferred.has(self)) || !(config.text ?? config.name ?? isCursor)) return proceed();

  const values = [args[1], config.values].find(Array.isArray)?.map(asSent);
  const details = definedFields({ params: values?.length ? values : undefined, rowMode: config.rowMode });
  const described = describeSql("pg", String(config.text ?? config.name ?? "cursor"), details);
  const statement = {
    ...described,
    empty: { command: described.name.split(" ")[1], rowCount: 0, oid: null, rows: [], fields: [] },
    stored: (result: unknown) => (Array.isArray(result) ? result.map(storedResult) : storedResult(result)),
    serializers,
    ...(isCursor && { unservable: "cursors and streams of pg are not recorded" }),
  };
  const result = (port ? runStatement(port, statement, send, connection) : send()) as Promise<unknown>;
  if (isCursor) return args[0];
  return callback ? settleCallback(result, callback) : result;
}

function asSent(value: unknown): unknown {
  return isObject(value) && typeof value.toPostgres === "function" ? value.toPostgres(asSent) : value;
}

function storedResult(result: unknown): object {
  const { command, rowCount, oid, rows, fields } = result as Record<string, unknown> & { fields?: object[] };
  return { command, rowCount, oid, rows, fields: fields?.map((field) => ({ ...field })) };
}

function connect({ self: client, args, proceed }: MethodCall<Client>, host: BoundaryHost): unknown {
  if (!databasePort()) return proceed();
  emitInCallersRun(host, client);
  const open = async () => {
    await outsideRuns(() => proceed([]));
    deferred.delete(client);
    return client;
  };
  const isDeferred = mayDeferConnection();
  if (isDeferred) deferred.set(client, once(open));
  const connected = isDeferred ? Promise.resolve(client) : open();
  const callback = callbackOf(args);
  return callback ? settleCallback(connected, callback) : connected;
}

/** On replay the pool is left alone. Its client stands in for one that is taken only if a statement has to go live. */
function checkOut(call: MethodCall<Pool>): unknown {
  if (!mayDeferConnection()) return callBackInCallersRun(call);
  const { self: pool, args, proceed } = call;
  const callback = callbackOf(args);
  const spare = spareClients.get(pool) ?? [];
  spareClients.set(pool, spare);
  const client = spare.pop() ?? new pool.Client(pool.options);
  let real: Promise<Client> | undefined;
  deferred.set(client, () => (real ??= outsideRuns(() => proceed([])) as Promise<Client>));
  client.release = (error) => {
    real?.then((taken) => taken.release?.(error), Boolean);
    spare.push(client);
  };
  if (!callback) return Promise.resolve(client);
  return void process.nextTick(callback, undefined, client, client.release);
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
