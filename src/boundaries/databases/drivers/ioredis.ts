import { outsideRuns } from "../../../engine/port.js";
import {
  type AnyFunction,
  type BoundaryHost,
  callbackOf,
  emitInCallersRun,
  intercept,
  type MethodCall,
  settleCallback,
} from "../../boundary.js";
import { errorClasses } from "../classes.js";
import { describeRedis, emptyReply } from "../redis-commands.js";
import { databasePort, mayDeferConnection, runStatement } from "../statement.js";

interface Command {
  name: string;
  args: unknown[];
  promise: Promise<unknown>;
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

interface Client extends Record<"connect" | "disconnect" | "sendCommand" | "emit", AnyFunction> {
  status: string;
  setStatus(status: string): void;
}

type Reply = { value: unknown } | { error: unknown };

const classes: Record<string, unknown> = {};
const serializers = [errorClasses("ioredis", classes)];
/** The clients that only seem to be connected. */
const deferred = new WeakSet<Client>();
/** The driver sends a command again from its offline queue, and after a redirect. */
const seen = new WeakSet<Command>();
/** The pipeline whose commands are still coming. They share one stream. */
let gathering: { stream: unknown; flush(): void; add(command: Command, send: () => void): void } | undefined;

export function captureIoredis(host: BoundaryHost): void {
  const file = (name: string) => new RegExp(`/node_modules/io(redis|valkey)/built/(${name})\\.js$`);
  host.hookFile(/\/node_modules\/redis-errors\/index\.js$/, (errors) => void Object.assign(classes, errors));
  host.hookFile(file("Redis|cluster/index"), ({ default: { prototype } }: { default: { prototype: Client } }) => {
    host.patch(prototype, "sendCommand", intercept(sendCommand));
    host.patch(
      prototype,
      "connect",
      intercept<Client>((call) => connect(call, host)),
    );
    host.patch(prototype, "disconnect", intercept(disconnect));
  });
  // It would join the commands of different turns in one pipeline.
  host.hookFile(file("autoPipelining"), (exports: { shouldUseAutoPipelining: unknown }) => {
    host.patch(
      exports,
      "shouldUseAutoPipelining",
      intercept(({ proceed }) => !databasePort() && proceed()),
    );
  });
}

function connect({ self: client, args, proceed }: MethodCall<Client>, host: BoundaryHost): unknown {
  if (!databasePort()) return proceed();
  emitInCallersRun(host, client);
  const isDeferred = mayDeferConnection() && ["wait", "end"].includes(client.status);
  if (isDeferred) {
    deferred.add(client);
    for (const status of ["connecting", "connect", "ready"]) client.setStatus(status);
  }
  const connected = isDeferred ? new Promise(process.nextTick) : (outsideRuns(() => proceed([])) as Promise<unknown>);
  const callback = callbackOf(args);
  if (callback) settleCallback(connected, callback);
  return connected.then();
}

function disconnect({ self: client, proceed }: MethodCall<Client>): unknown {
  if (!deferred.delete(client)) return proceed();
  for (const status of ["close", "end"]) client.setStatus(status);
  return undefined;
}

function sendCommand({ self: client, args, proceed }: MethodCall<Client>): unknown {
  const [command, stream] = args as [Command, unknown];
  const port = seen.has(command) || client.status === "end" ? undefined : databasePort();
  if (gathering && gathering.stream !== stream) gathering.flush();
  if (command.name === "quit" && deferred.has(client)) {
    client.disconnect();
    command.resolve("OK");
    return command.promise;
  }
  const send = () => {
    // The driver connects by itself when it is waiting.
    if (deferred.delete(client)) client.status = "wait";
    proceed();
  };
  if (port && client.status === "wait") (client.connect() as Promise<unknown>).catch(() => {});
  if (!port || command.name === "quit") {
    if (!deferred.has(client)) return proceed();
    send();
    return command.promise;
  }

  seen.add(command);
  gathering ??= gather(stream, (commands, sends) => port.enter(() => runBatch(client, commands, sends)));
  gathering.add(command, send);
  if (!stream) gathering.flush();
  return command.promise;
}

function gather(stream: unknown, run: (commands: Command[], sends: (() => void)[]) => void) {
  const [commands, sends]: [Command[], (() => void)[]] = [[], []];
  const batch = {
    stream,
    add: (command: Command, send: () => void) => void (commands.push(command) && sends.push(send)),
    flush() {
      if (gathering !== batch) return;
      gathering = undefined;
      run(commands, sends);
    },
  };
  if (stream) queueMicrotask(batch.flush);
  return batch;
}

/** Replies are kept as they came off the wire, and each command then converts its own, live or served. */
function runBatch(client: Client, commands: Command[], sends: (() => void)[]): void {
  const port = databasePort();
  if (!port) return;
  const settlers = commands.map(({ resolve, reject }) => ({ resolve, reject }));
  const replyTo = (command: Command, index: number) =>
    new Promise<Reply>((settle) => {
      Object.assign(command, {
        resolve: (value: unknown) => settle({ value }),
        reject: (error: unknown) => settle({ error }),
      });
      sends[index]?.();
    });
  const words = commands.map(({ name, args }) => [name, ...args]);
  const described = describeRedis("ioredis", words);
  const isTransaction = described.name.endsWith("MULTI") && words.length > 1;
  const emptyOf = (command: unknown[], at: number) =>
    !isTransaction || at === 0
      ? emptyReply(command)
      : command[0] === "exec"
        ? words.slice(1, -1).map(emptyReply)
        : "QUEUED";
  const statement = { ...described, serializers, empty: words.map((command, at) => ({ value: emptyOf(command, at) })) };
  const send = () => Promise.all(commands.map(replyTo));
  (async () => runStatement(port, statement, send, client))().then(
    (replies) => {
      for (const [at, reply] of replies.entries())
        if ("error" in reply) settlers[at]?.reject(reply.error);
        else settlers[at]?.resolve(reply.value);
    },
    (error) => {
      for (const { reject } of settlers) reject(error);
    },
  );
}
