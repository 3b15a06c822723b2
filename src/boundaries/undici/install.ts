import { EventEmitter } from "node:events";
import path from "node:path";
import { type Port, portForCall, type SendLive } from "../../engine/port.js";
import { type Boundary, type BoundaryHost, callbackOf, intercept, type MethodCall, observe } from "../boundary.js";
import { sendUpstream } from "../fetch/send-upstream.js";
import { networkOf } from "../guard/run-network.js";
import { type Target, targetOfUrl } from "../guard/target.js";
import { sendRequest } from "../send-request.js";
import { dispatchUpgrade } from "../websocket/install.js";
import { Delivery } from "./delivery.js";
import { type DispatchOptions, type Handler, privateField } from "./protocol.js";
import { optionsFor, readRequest, urlOf } from "./request.js";
import { dispatchLive } from "./send-live.js";

/** Marks a request that one dispatcher has dealt with. A pool hands it on later, in the context of some other call. */
const SEEN = Symbol("rewind-otel.seen");
const BASE_MEMBERS = ["dispatch", "close", "destroy", "closed", "destroyed"];

const patched = new WeakSet<object>();
const openCalls = new WeakMap<object, Set<Promise<void>>>();

/**
 * Captures every copy of undici, at the `dispatch` method that its agents, pools and clients inherit. A bundled copy has
 * no module to hook, but a dispatcher is an `EventEmitter`, so each copy shows itself when it constructs its first one.
 */
export const undici: Boundary = {
  name: "undici",
  level: "run",
  install(host) {
    const onEmitter = observe<object>((_, emitter) => "dispatch" in emitter && patchBaseOf(emitter, host));
    host.patch(EventEmitter as unknown as { init: unknown }, "init", onEmitter);
    for (const version of [1, 2]) {
      const loadedEarlier = Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`));
      if (loadedEarlier) patchBaseOf(loadedEarlier, host);
    }
  },
};

function patchBaseOf(dispatcher: object, host: BoundaryHost): void {
  const base = Object.getPrototypeOf(dispatcher);
  if (!base || patched.has(base)) return;
  if (BASE_MEMBERS.every((name) => Object.hasOwn(base, name))) {
    patched.add(base);
    host.patch(base, "dispatch", intercept(dispatch));
    host.patch(base, "close", intercept(close));
  } else patchBaseOf(base, host);
}

function dispatch(call: MethodCall<object>): unknown {
  const [options, handler] = call.args as [DispatchOptions | undefined, Handler | undefined];
  const url = options && !(SEEN in Object(options)) && urlOf(call.self, options);
  if (!url || !(handler?.onConnect || handler?.onRequestStart)) return call.proceed();
  if (followsRedirects(call.self, options)) return call.proceed();
  const proceed = (sent: DispatchOptions, receiver: Handler) => call.proceed([{ ...sent, [SEEN]: true }, receiver]);
  const port = portForCall();
  const isTunnel = options.upgrade || options.method === "CONNECT";
  if (port && options.upgrade && dispatchUpgrade(url, options, handler, port, proceed)) return true;
  if (!port || isTunnel || goesUncaptured(targetOf(call.self, url), port)) return proceed(options, handler);

  const delivery = new Delivery(handler);
  const done = delivery.deliver(() =>
    readRequest(url, options, delivery.signal, (wire) => {
      const sendLive: SendLive = (edited) =>
        edited && !canReach(call.self, url, new URL(edited.url))
          ? sendUpstream(edited)
          : dispatchLive(edited ?? wire, (receiver) => proceed(optionsFor(options, wire, edited), receiver));
      return sendRequest(wire, port, sendLive);
    }),
  );
  const open = openCalls.get(call.self) ?? new Set();
  openCalls.set(call.self, open.add(done));
  done.then(() => open.delete(done));
  return true;
}

/** Up to version 6 an agent follows redirects itself, and hands each hop to a pool, where it becomes a step. */
function followsRedirects(dispatcher: object, { maxRedirections }: DispatchOptions): boolean {
  return !privateField(dispatcher, "url") && Boolean(maxRedirections ?? privateField(dispatcher, "maxRedirections"));
}

/** A dispatcher finishes its requests before it closes, and it knows nothing of those that are served. */
function close({ self, args, proceed }: MethodCall<object>): unknown {
  const open = openCalls.get(self);
  // With no callback, `close` calls itself with one.
  if (!open?.size || !callbackOf(args)) return proceed();
  return void Promise.all(open).then(() => proceed());
}

/** A session with no effects may be older than this boundary, and an allowed host was then the way to replay it. */
function goesUncaptured(target: Target, port: Port): boolean {
  const network = networkOf(port);
  if (network.hasServer(target)) return true;
  const from = port.effects?.from;
  if (!from || from.facts.roots || !network.allows(target)) return false;
  const recordedUrls = from.steps.flatMap(({ payload }) => URL.parse(payload?.http?.url ?? "") ?? []);
  return !recordedUrls.some((url) => network.allows(targetOfUrl(url)));
}

function targetOf(dispatcher: object, url: URL): Target {
  const socketPath = socketPathOf(dispatcher);
  return socketPath ? { transport: "unix", host: path.resolve(socketPath) } : targetOfUrl(url);
}

/** A client or a pool sends all its requests to its own origin, whatever they say. An agent goes anywhere, by its proxy. */
function canReach(dispatcher: object, original: URL, edited: URL): boolean {
  return edited.origin === original.origin || !(privateField(dispatcher, "url") || socketPathOf(dispatcher));
}

function socketPathOf(dispatcher: object): string | undefined {
  type Options = { socketPath?: string; connect?: Options };
  const options = privateField(dispatcher, "options") as Options | undefined;
  return options?.connect?.socketPath ?? options?.socketPath;
}
