/** `@grpc/grpc-js`, at its calls. Below them it finds a name and a connection first, and sends from whichever context that ends in. */
import { EventEmitter, on } from "node:events";
import {
  currentPort,
  outsideRuns,
  type Port,
  readerOfChunks,
  type WireRequest,
  type WireResponse,
} from "../../engine/port.js";
import type { ResponseHead } from "../../session/step.js";
import { type Boundary, intercept, type MethodCall } from "../boundary.js";
import { isIgnored, isInsideTool, isOwnServer } from "../guard/run-network.js";
import { headerList } from "../header-forms.js";
import { addTrailers, headersOf, trailersOf } from "./trailers.js";

interface Metadata {
  toHttp2Headers(): object;
}

interface Listener {
  onReceiveMetadata(metadata: Metadata): void;
  onReceiveMessage(message: Buffer): void;
  onReceiveStatus(status: { code: number; details: string; metadata: Metadata }): void;
}

interface Call {
  start(metadata: Metadata, listener: Listener): void;
  sendMessageWithContext(context: { callback?(): void }, message: Buffer): void;
  startRead(): void;
  halfClose(): void;
  cancelWithStatus(code: number, details: string): void;
  setCredentials(credentials: unknown): void;
}

interface Channel {
  getTarget(): string;
  createCall(...args: unknown[]): Call;
}

const OTLP_EXPORT = /^\/opentelemetry\.proto\.collector\.[\w.]+\/Export$/;
const [OK, UNKNOWN] = [0, 2];
const PREFIX_BYTES = 5;

export const grpc: Boundary = {
  name: "grpc",
  level: "run",
  install(host) {
    host.hookFile(/\/grpc-js\/build\/src\/client-interceptors\.js$/, (exports: { getInterceptingCall: unknown }) => {
      host.patch(exports, "getInterceptingCall", intercept(startCall));
    });
  },
};

function startCall({ args, proceed }: MethodCall<unknown>): unknown {
  const port = currentPort();
  if (!port) return proceed();
  const [, method, , channel] = args as [
    unknown,
    { path: string; requestStream: boolean; responseStream: boolean },
    unknown,
    Channel,
  ];
  const url = URL.parse(`https://${channel.getTarget().replace(/^(dns|ipv4|ipv6):\/*/, "")}${method.path}`);
  const isTelemetry = OTLP_EXPORT.test(method.path) || (url !== null && isIgnored(url, port));
  const through = (createCall: Channel["createCall"]) =>
    proceed(args.with(3, Object.assign(Object.create(channel), { createCall })));
  const outside = (...given: unknown[]) =>
    new Proxy(
      outsideRuns(() => channel.createCall(...given)),
      { get: outsideMethods },
    );
  if (isTelemetry && port.unrecorded("telemetry") === "allow") return through(outside);
  if (!isTelemetry && (!url || !port.hasFullCapture || isOwnServer(url, port))) return proceed();
  if (!isTelemetry && method.requestStream && method.responseStream) {
    if (!isInsideTool(port)) port.cannotServe(`the gRPC call ${method.path}`, "two-way streams are not recorded");
    return through(outside);
  }
  const send = (request: WireRequest, live: () => Promise<WireResponse>) =>
    isTelemetry ? success() : port.exchange(request, live);
  return through((...given) => capturedCall(String(url), port, send, () => channel.createCall(...given)));
}

function outsideMethods(call: Call, name: string | symbol): unknown {
  const member = Reflect.get(call, name);
  return typeof member === "function" ? (...args: unknown[]) => outsideRuns(() => member.apply(call, args)) : member;
}

/** An empty message is OTLP's full success. */
async function success(): Promise<WireResponse> {
  const head: ResponseHead = { status: 200, statusText: "", headers: [] };
  addTrailers(head, { "grpc-status": OK });
  return { head, body: readerOfChunks([framed(Buffer.alloc(0))]) };
}

/** A call as one HTTP step, with the bytes that gRPC would have put on the wire. It is sent once the agent has written all of it. */
function capturedCall(
  url: string,
  port: Port,
  send: (request: WireRequest, live: () => Promise<WireResponse>) => Promise<WireResponse>,
  create: () => Call,
) {
  const control = new AbortController();
  const messages: Buffer[] = [];
  let credentials: unknown;
  let started: { metadata: Metadata; listener: Listener } | undefined;
  const metadataOf = (fields: object): Metadata =>
    Reflect.get(Object(started?.metadata.constructor), "fromHttp2Headers")(fields);
  const finish = (code: number, details: string, fields = {}) => {
    if (control.signal.aborted) return;
    control.abort();
    process.nextTick(() => started?.listener.onReceiveStatus({ code, details, metadata: metadataOf(fields) }));
  };

  async function exchange(metadata: Metadata, listener: Listener): Promise<void> {
    const { signal } = control;
    const request = {
      method: "POST",
      url,
      headers: headerList(metadata.toHttp2Headers()),
      body: Buffer.concat(messages.map(framed)),
      signal,
    };
    const { head, body } = await send(request, () => {
      const real = create();
      if (credentials) real.setCredentials(credentials);
      return responseOf(real, metadata, messages, signal);
    });
    if (head.statusText !== "trailers only")
      process.nextTick(() => listener.onReceiveMetadata(metadataOf(headersOf(head))));
    for (let chunk = await body?.read(); chunk; chunk = await body?.read()) {
      const message = Buffer.from(chunk.subarray(PREFIX_BYTES));
      process.nextTick(() => listener.onReceiveMessage(message));
    }
    const { "grpc-status": code, "grpc-message": details = "", ...rest } = trailersOf(head);
    finish(Number(code ?? UNKNOWN), String(details), rest);
  }

  return {
    start(metadata: Metadata, listener: Listener) {
      started = { metadata, listener };
    },
    sendMessageWithContext({ callback }: { callback?(): void }, message: Buffer) {
      messages.push(message);
      if (callback) process.nextTick(callback);
    },
    halfClose() {
      const { metadata, listener } = started ?? {};
      if (metadata && listener)
        port.enter(() => exchange(metadata, listener).catch((error) => finish(UNKNOWN, String(error?.message))));
    },
    cancelWithStatus: (code: number, details: string) => finish(code, details),
    setCredentials(given: unknown) {
      credentials = given;
    },
    startRead() {},
    getPeer: () => new URL(url).host,
    getAuthContext: () => null,
  };
}

function responseOf(call: Call, metadata: Metadata, messages: Buffer[], signal: AbortSignal): Promise<WireResponse> {
  const received = new EventEmitter();
  const events = on(received, "message", { close: ["end"] });
  const head: ResponseHead = { status: 200, statusText: "trailers only", headers: [] };
  const cancel = () => call.cancelWithStatus(1, "Cancelled on client");
  signal.addEventListener("abort", cancel);
  const read = async () => {
    call.startRead();
    return (await events.next()).value?.[0];
  };
  return new Promise((resolve) => {
    call.start(metadata, {
      onReceiveMetadata: (fields) =>
        resolve({
          head: Object.assign(head, { statusText: "", headers: headerList(fields.toHttp2Headers()) }),
          body: { read, cancel },
        }),
      onReceiveMessage: (message) => received.emit("message", framed(message)),
      onReceiveStatus({ code, details, metadata: trailers }) {
        signal.removeEventListener("abort", cancel);
        addTrailers(head, { ...trailers.toHttp2Headers(), "grpc-status": code, "grpc-message": details });
        received.emit("end");
        resolve({ head, body: { read, cancel } });
      },
    });
    for (const message of messages) call.sendMessageWithContext({}, message);
    call.halfClose();
    call.startRead();
  });
}

function framed(message: Buffer): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}
