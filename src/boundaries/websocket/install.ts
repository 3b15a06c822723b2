import type { ClientRequest, RequestOptions } from "node:http";
import { text } from "node:stream/consumers";
import { urlToHttpOptions } from "node:url";
import { isObject } from "../../base/json.js";
import type { Port } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";
import { type Boundary, callbackOf, interceptInRuns, type MethodCall } from "../boundary.js";
import { isIgnored, isOwnServer } from "../guard/run-network.js";
import { addressOf, plainHost } from "../guard/target.js";
import { headerFields, headerList, responseHead } from "../header-forms.js";
import { renderHead } from "../node-http/memory-socket.js";
import { requestParser } from "../node-http/request-parser.js";
import type { DispatchOptions, Handler } from "../undici/protocol.js";
import { Bridge, type Handshake } from "./bridge.js";

/** The `ws` package and its like, which make their handshake with `node:http`. The global class makes it with undici. */
export const webSockets: Boundary = {
  name: "websockets",
  level: "run",
  install(host) {
    for (const protocol of ["http", "https"] as const) {
      const request = interceptInRuns((call, port) => requestUpgrade(call, port, protocol));
      for (const name of ["request", "get"] as const)
        host.patch(process.getBuiltinModule(`node:${protocol}`), name, request);
    }
  },
};

function isCaptured(url: URL, port: Port): boolean {
  return port.hasFullCapture && !isOwnServer(url, port) && !isIgnored(url, port);
}

function requestUpgrade({ args, proceed }: MethodCall<unknown>, port: Port, protocol: string): unknown {
  const given = args.slice(0, 2).find((arg): arg is RequestOptions => isObject(arg) && "headers" in arg);
  if (!given || headerValue(headerList(given.headers), "upgrade")?.toLowerCase() !== "websocket") return proceed();
  const options = given === args[0] ? given : { ...urlToHttpOptions(new URL(args[0] as string)), ...given };
  const host = plainHost(options.hostname ?? options.host ?? "localhost");
  const origin = `${protocol}://${addressOf({ host, port: Number(options.port) || (protocol === "https" ? 443 : 80) })}`;
  const url = URL.parse(origin + (options.path ?? "/"));
  if (!url || options.socketPath || !isCaptured(url, port)) return proceed();

  const connect = (headers: HeaderList) =>
    new Promise<Handshake>((resolve, reject) => {
      const real = proceed([{ ...options, headers: headerFields(headers) }]) as ClientRequest;
      real.on("error", reject).on("timeout", () => real.destroy(new Error("Opening handshake has timed out")));
      real.on("response", (response) =>
        text(response).then((body) => resolve({ ...responseHead(response), body }), reject),
      );
      real.on("upgrade", (response, socket, firstBytes) => {
        socket.setTimeout(0).setNoDelay().unshift(firstBytes);
        resolve({ ...responseHead(response), socket });
      });
      real.end();
    });
  const bridge = new Bridge();
  const answer = (head: Handshake) => bridge.push(Buffer.concat([renderHead(head), Buffer.from(head.body ?? "")]));
  bridge.onWritten = requestParser(
    (headers) => bridge.open(port, url, headers, connect, answer),
    () => {},
  );
  const createConnection = () => bridge;
  return proceed([{ ...options, agent: undefined, createConnection }, callbackOf(args)]);
}

/** Takes an upgrade that undici is about to dispatch. False if it is no WebSocket of the run's. */
export function dispatchUpgrade(
  url: URL,
  options: DispatchOptions,
  handler: Handler,
  port: Port,
  dispatch: (options: DispatchOptions, handler: Handler) => unknown,
): boolean {
  if (String(options.upgrade).toLowerCase() !== "websocket" || !isCaptured(url, port)) return false;
  const bridge = new Bridge();
  const controller = { abort: (reason: unknown) => void bridge.destroy(reason as Error), pause() {}, resume() {} };
  const fail = (error: unknown) =>
    handler.onRequestStart ? handler.onResponseError?.(controller, error) : handler.onError?.(error);
  const connect = (headers: HeaderList) =>
    new Promise<Handshake>((resolve, reject) => {
      const answered = (status: number, raw: unknown, socket?: Handshake["socket"]) =>
        resolve({ status, statusText: "", headers: headerList(raw), socket });
      const newer: Handler = {
        onRequestStart() {},
        onRequestUpgrade: (_, ...answer) => answered(...answer),
        onResponseStart: (_, ...[status, fields]) => answered(status, fields),
        onResponseError: (_, error) => reject(error),
      };
      const older: Handler = {
        onConnect() {},
        onUpgrade: answered,
        onHeaders: (status, raw) => answered(status, raw),
        onData: () => true,
        onComplete() {},
        onError: reject,
      };
      dispatch({ ...options, headers: headerFields(headers) }, handler.onRequestStart ? newer : older);
    });
  const answer = ({ status, headers }: Handshake) => {
    if (status !== 101) return void bridge.destroy(new Error(`The server answered the handshake with ${status}.`));
    bridge.off("error", fail);
    const rawHeaders = headers.flat().map((part) => Buffer.from(part, "latin1"));
    const fields = headerFields(headers.map(([name, value]) => [name.toLowerCase(), value]));
    if (handler.onRequestStart)
      handler.onRequestUpgrade?.(Object.assign(controller, { rawHeaders }), status, fields, bridge);
    else handler.onUpgrade?.(status, rawHeaders, bridge);
  };
  bridge.on("error", fail);
  if (handler.onRequestStart) handler.onRequestStart(controller);
  else handler.onConnect?.(controller.abort);
  bridge.open(port, url, headerList(options.headers), connect, answer);
  return true;
}
