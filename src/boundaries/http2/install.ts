import { hash } from "node:crypto";
import type * as Http2 from "node:http2";
import { duplexPair } from "node:stream";
import { asObject } from "../../base/json.js";
import { currentPort, outsideRuns, type Port, type SendLive, type WireRequest } from "../../engine/port.js";
import type { HeaderList } from "../../session/step.js";
import {
  type Boundary,
  type BoundaryHost,
  callbackOf,
  emitInCallersRun,
  intercept,
  type MethodCall,
} from "../boundary.js";
import { sendUpstream } from "../fetch/send-upstream.js";
import { isInsideTool, isOwnServer } from "../guard/run-network.js";
import { headerFields, headerList } from "../header-forms.js";
import { sendRequest } from "../send-request.js";
import { CapturedStream, responseOn } from "./stream.js";

type Session = Http2.ClientHttp2Session;
type Request = (headers: object, options?: object) => Http2.ClientHttp2Stream;

const NO_BODY = ["GET", "HEAD", "DELETE"];
const TWO_WAY = "its response began before its request had ended";

/** Requests on `node:http2` sessions, such as those of the AWS SDK. Each is a step, whenever its session was opened. */
export const http2: Boundary = {
  name: "http2",
  level: "run",
  install(host) {
    const module = process.getBuiltinModule("node:http2");
    host.patch(
      module,
      "connect",
      intercept((call) => connect(call, module, host)),
    );
  },
};

function capturingPort(url: URL): Port | undefined {
  const port = currentPort();
  return port?.hasFullCapture && !isOwnServer(url, port) ? port : undefined;
}

function connect({ args, proceed }: MethodCall<unknown>, module: typeof Http2, host: BoundaryHost): unknown {
  const [authority, options] = args;
  const origin = URL.parse(String(authority));
  if (!origin) return proceed();
  const port = capturingPort(origin);
  const createConnection = () => {
    const [near, far] = duplexPair();
    module.performServerHandshake(far).on("error", () => {});
    return near;
  };
  // On replay the session talks to Node's own server in memory, which answers its settings and its pings.
  const given = port?.isReplaying ? [authority, { ...asObject(options), createConnection }, callbackOf(args)] : args;
  const session = (port ? outsideRuns(() => proceed(given)) : proceed()) as Session;
  if (port) emitInCallersRun(host, session);

  const onItsOwnSession: Request = (headers, settings) => {
    const real = (proceed([authority, asObject(options)]) as Session).on("error", () => {});
    return real.request(headers as Http2.OutgoingHttpHeaders, settings).once("close", () => real.close());
  };
  const request = intercept(({ args: [headers = {}, settings], proceed: onThisSession }) => {
    const send: Request = port?.isReplaying ? onItsOwnSession : (...sent) => onThisSession(sent) as never;
    const caller = session.closed || session.destroyed ? undefined : capturingPort(origin);
    const live: Request = (sent, own) => outsideRuns(() => send(sent, own));
    return caller
      ? capture(session, origin, headers as object, asObject(settings), caller, live)
      : send(headers as object, settings as object);
  });
  host.patch(session, "request", request);
  return session;
}

function capture(
  session: Session,
  origin: URL,
  given: object,
  options: Record<string, unknown>,
  port: Port,
  live: Request,
) {
  const all = headerList(given).map(([name, value]): HeaderList[number] => [name.toLowerCase(), value]);
  const { ":method": method = "GET", ":path": path = "/" } = Object.fromEntries(all);
  const twoWay = `http2 two-way ${hash("sha256", path.replace(/\?.*/s, "")).slice(0, 12)}`;
  const refuse = (why: string) => isInsideTool(port) || port.cannotServe(`the HTTP/2 request to ${origin.host}`, why);
  const isTunnel = method === "CONNECT" || options.waitForTrailers;
  if (isTunnel || (port.isReplaying && port.fact(twoWay, ""))) {
    refuse(isTunnel ? "tunnels and a request's trailers are not recorded" : TWO_WAY);
    return live(given, options);
  }

  // A recording sends the request as it is written, in case the server answers before it has all of it.
  const real = port.isReplaying ? undefined : live(given, { ...options, signal: undefined });
  let isAnswered = false;
  const end = (body: Buffer) => {
    real?.end();
    if (isAnswered) return;
    isAnswered = true;
    const headers = all.filter(([name]) => !name.startsWith(":"));
    const wire: WireRequest = {
      method,
      url: origin.origin + path,
      headers,
      body: body.length > 0 ? body : undefined,
      signal,
    };
    const sendLive: SendLive = (edited) => {
      if (edited && new URL(edited.url).origin !== origin.origin) return sendUpstream(edited);
      const { pathname, search } = new URL((edited ?? wire).url);
      const sent = edited ? { ...headerFields(edited.headers), ":method": method, ":path": pathname + search } : given;
      return response ?? responseOn(live(sent, { endStream: false }).end((edited ?? wire).body), signal);
    };
    void port.enter(() => stream.deliver(sendRequest(wire, port, sendLive)));
  };
  const write = (bytes: Buffer, done: () => void) => (real ? real.write(bytes, () => done()) : done());
  const stream: CapturedStream = new CapturedStream(session, given, port, { write, end });
  const { signal } = stream.control;
  const response = real && responseOn(real, signal);
  const onEarlyAnswer = (isTwoWay: boolean) => {
    if (isAnswered || !response) return;
    isAnswered = true;
    if (isTwoWay) port.fact(twoWay, "true");
    refuse(isTwoWay ? TWO_WAY : "it failed before it had been sent");
    void port.enter(() => stream.deliver(response));
  };
  response?.then(
    () => onEarlyAnswer(true),
    () => onEarlyAnswer(false),
  );
  const abort = options.signal as AbortSignal | undefined;
  abort?.addEventListener("abort", () =>
    stream.destroy(Object.assign(new Error("The operation was aborted"), { name: "AbortError", code: "ABORT_ERR" })),
  );
  if (options.endStream ?? NO_BODY.includes(method)) stream.end();
  return stream;
}
