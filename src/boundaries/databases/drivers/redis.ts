/** node-redis, which is published as `redis` and `@redis/client`. */
import { outsideRuns } from "../../../engine/port.js";
import {
  type AnyFunction,
  type BoundaryHost,
  callBackInCallersRun,
  emitInCallersRun,
  intercept,
  type MethodCall,
} from "../../boundary.js";
import { errorClasses } from "../classes.js";
import { describeRedis, emptyReply } from "../redis-commands.js";
import { databasePort, mayDeferConnection, refuse, runStatement } from "../statement.js";

type Client = Record<string, AnyFunction> & { emit: AnyFunction; _self?: Client };
interface Commander {
  attachCommands?: AnyFunction;
  transformCommandArguments(...given: unknown[]): { args: { preserve?: unknown }; options: unknown };
  transformCommandReply: AnyFunction;
}
type Queued = { args: unknown[] }[];

/** How to read the commands out of each method's arguments. The last is version 4's. */
const COMMANDS: Record<string, (...args: never[]) => unknown[][]> = {
  sendCommand: (words: unknown[]) => [[...words]],
  _executePipeline: (queued: Queued) => queued.map(({ args }) => [...args]),
  _executeMulti: (queued: Queued) => [["MULTI"], ...queued.map(({ args }) => [...args])],
  multiExecutor: (queued: Queued, _: unknown, chain: unknown) => [
    ...(chain ? [["MULTI"]] : []),
    ...queued.map(({ args }) => [...args]),
  ],
};

const classes: Record<string, unknown> = {};
const serializers = [errorClasses("redis", classes)];
const version4: { commander?: Commander; commands?: object; BaseClass?: { prototype: Client } } = {};
/** For each client that only seems to be connected, how to connect it. */
const deferred = new WeakMap<object, () => void>();

export function captureRedis(host: BoundaryHost): void {
  const file = (name: string) => new RegExp(`/node_modules/@redis/client/dist/lib/${name}\\.js$`);
  host.hookFile(file("errors"), (errors) => void Object.assign(classes, errors));
  host.hookFile(file("commander"), (commander: Commander) => routeCommands({ commander }));
  host.hookFile(file("client/commands"), (exports: { default: object }) =>
    routeCommands({ commands: exports.default }),
  );
  host.hookFile(file("client/index"), ({ default: BaseClass }: { default: { prototype: Client } }) => {
    const { prototype } = BaseClass;
    const patch = (names: string[], handle: (call: MethodCall<Client>, name: string) => unknown) => {
      for (const name of names.filter((one) => one in prototype))
        host.patch(
          prototype,
          name,
          intercept<Client>((call) => handle(call, name)),
        );
    };
    patch(Object.keys(COMMANDS), runCommands);
    routeCommands({ BaseClass });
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
    host.patch(RedisClientPool.prototype, "execute", intercept(callBackInCallersRun));
  });
}

/** `withTypeMapping` and its like give objects that stand for one client. */
function ownerOf(client: Client): Client {
  return client._self ?? client;
}

/** Version 4 sends its commands through a private method. Once its files have loaded, this has them use the public one. */
function routeCommands(loaded: typeof version4): void {
  const { commander, commands, BaseClass } = Object.assign(version4, loaded);
  if (!commander?.attachCommands || !commands || !BaseClass?.prototype.commandsExecutor) return;
  const executor = async function (this: Client, command: unknown, given: unknown) {
    const { args, options } = commander.transformCommandArguments(command, given);
    return commander.transformCommandReply(command, await this.sendCommand?.(args, options), args.preserve);
  };
  BaseClass.prototype.commandsExecutor = executor as AnyFunction;
  commander.attachCommands({ BaseClass, commands, executor });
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
  const isBeforeExec = method === "multiExecutor" && replies.length < commands.length;
  const empty = method === "sendCommand" ? (replies[0] ?? "OK") : isBeforeExec ? [replies] : replies;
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
