/** node-redis, which is published as `redis` and `@redis/client`. */
import { asObject } from "../../../base/json.js";
import { keepScope, outsideRuns } from "../../../engine/port.js";
import { type AnyFunction, type BoundaryHost, emitInCallersRun, intercept, type MethodCall } from "../../boundary.js";
import { errorClasses } from "../classes.js";
import { describeRedis, emptyReply } from "../redis-commands.js";
import { databasePort, mayDeferConnection, refuse, runStatement } from "../statement.js";

type Client = Record<string, AnyFunction> & { emit: AnyFunction; _self?: Client };
type Queued = { args: unknown[] }[];

/** How to read the commands out of each method's arguments. Version 4 has the two executors. */
const COMMANDS: Record<string, (...args: never[]) => unknown[][]> = {
  sendCommand: (words: unknown[]) => [[...words]],
  commandsExecutor: (command: { transformArguments: (...args: unknown[]) => unknown[] }, args: unknown[]) => [
    [...command.transformArguments(...args.filter((arg, at) => at > 0 || !isCommandOptions(arg)))],
  ],
  _executePipeline: (queued: Queued) => queued.map(({ args }) => [...args]),
  _executeMulti: (queued: Queued) => [["MULTI"], ...queued.map(({ args }) => [...args])],
  multiExecutor: (queued: Queued) => [["MULTI"], ...queued.map(({ args }) => [...args])],
};

const classes: Record<string, unknown> = {};
const serializers = [errorClasses("redis", classes)];
/** For each client that only seems to be connected, how to connect it. */
const deferred = new WeakMap<object, () => void>();

export function captureRedis(host: BoundaryHost): void {
  const file = (name: string) => new RegExp(`/node_modules/@redis/client/dist/lib/${name}\\.js$`);
  host.hookFile(file("errors"), (errors) => void Object.assign(classes, errors));
  host.hookFile(file("client/index"), ({ default: { prototype } }: { default: { prototype: Client } }) => {
    const patch = (names: string[], handle: (call: MethodCall<Client>, name: string) => unknown) => {
      for (const name of names.filter((one) => one in prototype))
        host.patch(
          prototype,
          name,
          intercept<Client>((call) => handle(call, name)),
        );
    };
    patch(Object.keys(COMMANDS), runCommands);
    patch(["connect"], (call) => connect(call, host));
    patch(["QUIT", "close", "destroy", "disconnect"], close);
    patch(["SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR"], ({ self, proceed }, name) => {
      const port = databasePort();
      if (port) refuse(port, `the statement redis ${name}`, "the messages that follow it are not recorded");
      deferred.get(ownerOf(self))?.();
      return proceed();
    });
    for (const name of ["isOpen", "isReady"]) {
      const isReally = Object.getOwnPropertyDescriptor(prototype, name)?.get;
      host.patch(prototype, name, {
        get(this: Client) {
          return deferred.has(ownerOf(this)) || isReally?.call(this);
        },
      });
    }
  });
  host.hookFile(file("client/pool"), ({ RedisClientPool }: { RedisClientPool: { prototype: Client } }) => {
    // A full pool runs a task in the context of whoever released a client.
    const inCallersRun = intercept(({ args: [task, ...rest], proceed }) => {
      const here = keepScope();
      return proceed([(client: Client) => here(() => (task as AnyFunction)(client)), ...rest]);
    });
    host.patch(RedisClientPool.prototype, "execute", inCallersRun);
  });
}

/** `withTypeMapping` and its like give objects that stand for one client. */
function ownerOf(client: Client): Client {
  return client._self ?? client;
}

function isCommandOptions(value: unknown): boolean {
  return Object.getOwnPropertySymbols(asObject(value)).some(({ description }) => description === "Command Options");
}

function runCommands({ self, args, proceed }: MethodCall<Client>, method: string): unknown {
  const client = ownerOf(self);
  const send = () => {
    deferred.get(client)?.();
    return proceed();
  };
  const port = self.isOpen ? databasePort() : undefined;
  if (!port) return send();
  const commands = COMMANDS[method]?.(...(args as never[])) ?? [];
  const replies = commands.filter(([name]) => name !== "MULTI").map(emptyReply);
  const empty = /Multi|multi|Pipeline/.test(method) ? replies : (replies[0] ?? "OK");
  return (async () => runStatement(port, { ...describeRedis("redis", commands), empty, serializers }, send, client))();
}

function connect({ self, proceed }: MethodCall<Client>, host: BoundaryHost): unknown {
  if (!databasePort()) return proceed();
  const client = ownerOf(self);
  emitInCallersRun(host, client);
  if (!mayDeferConnection() || self.isOpen) return outsideRuns(proceed);
  // Commands wait in the client's queue until it is ready.
  deferred.set(client, () => deferred.delete(client) && (outsideRuns(proceed) as Promise<unknown>).catch(() => {}));
  return Promise.resolve().then(() => {
    for (const event of ["connect", "ready"]) client.emit(event);
    return self;
  });
}

function close({ self, proceed }: MethodCall<Client>, method: string): unknown {
  if (!deferred.delete(ownerOf(self))) return outsideRuns(proceed);
  ownerOf(self).emit("end");
  return method === "destroy" ? undefined : Promise.resolve(method === "QUIT" ? "OK" : undefined);
}
