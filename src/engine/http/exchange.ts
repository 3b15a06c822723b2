import { bodyBytes, bodyOf, EMPTY_BODY, withLengthGrown } from "../../../exporters/body.js";
import { decodedBody } from "../../../exporters/content-encoding.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { type Framing, NDJSON } from "../../providers/framing.js";
import { identifyCall } from "../../providers/registry.js";
import { headerValue } from "../../session/exact-step.js";
import type { Outcome, ResponseHead, Step } from "../../session/step.js";
import type { Call, CallResult } from "../call.js";
import type { CallScope } from "../call-scope.js";
import type { OpenCall } from "../open-call.js";
import { outsideRuns } from "../shared-state.js";
import { playFailure, storedError } from "../stored-error.js";
import { allowsBody, type SendLive, type WireRequest, type WireResponse } from "./wire.js";

/** A body that the agent drops unread would otherwise hold its span and its socket for as long as a server runs. */
const dropped = new FinalizationRegistry<() => void>((cancel) => cancel());

/** One HTTP call, from whichever client. The agent reads a live and a recorded response through the same code. */
export async function exchange(request: WireRequest, scope: CallScope, sendLive: SendLive, described?: Call) {
  const { run } = scope;
  const { signal } = request;
  signal?.throwIfAborted();
  const log = new ResponseLog();
  const call = run.begin(() => {
    const made = described ?? describeRequest(request, scope);
    log.framing = made.model?.api.binaryFraming;
    return { ...made, wire: request };
  }, scope);
  call.partial = () => log.result("unfinished", run.redactor);

  const end = (outcome: Outcome, error?: unknown) => {
    signal?.removeEventListener("abort", abort);
    // The registry would hold the whole request until the next full collection.
    dropped.unregister(call);
    call.end(() => {
      const result = log.result(outcome, run.redactor);
      if (result.problem)
        run.warn(`${request.method} ${run.redactor.url(request.url)} cannot be replayed: ${result.problem}.`);
      return outcome === "error" ? { ...result, error: storedError(error, run.redactor) } : result;
    });
  };
  const abort = () => {
    if (!log.head) call.abandonUnanswered();
    end("aborted");
    call.interrupt(signal?.reason);
  };
  const receive = <T>(pending: Promise<T>) =>
    call.inOrder(pending).catch((error) => {
      end("error", error);
      throw error;
    });
  signal?.addEventListener("abort", abort);

  const { head, body } = await receive(responseFor(call, sendLive));
  log.head = head;
  // The agent may use a cookie before this step ends, so the redactor learns of it now.
  if (call.recording)
    run.redactor.headers(head.headers.filter(([name]) => run.redactor.names.isCredentialHeader(name)));
  if (!body) {
    end("complete");
    return { head };
  }
  const cancel = (reason?: unknown) => {
    end("cancelled");
    body.cancel(reason);
  };
  const read = async () => {
    run.unread.delete(call);
    const chunk = await receive(body.read());
    if (!chunk) end("complete");
    else if (call.recording) log.add(chunk);
    return chunk;
  };
  if (call.answer.from === "live" && !call.ended) dropped.register(read, cancel, call);
  if (run.recorder) run.unread.add(call);
  return { head, body: { read, cancel } };
}

async function responseFor(call: OpenCall, sendLive: SendLive): Promise<WireResponse> {
  const { answer } = call;
  switch (answer.from) {
    case "live":
      // Its sockets are ours, not the agent's, and the timers of a client that replay never runs are not in the log.
      return outsideRuns(() => (answer.send ? answer.send(sendLive) : sendLive()));
    case "recording":
      return playResponse(answer.step, call);
    case "nobody":
      return call.hold(answer.drift);
  }
}

/** The recorded response: the same head, the same chunks, and then the same end. */
async function playResponse(step: Step, call: OpenCall): Promise<WireResponse> {
  const { payload } = step;
  const head = payload?.head();
  if (!payload || !head) return playFailure(step, call);
  if (!allowsBody(payload.http?.method, head.status)) return { head };

  const chunks = splitChunks(bodyBytes(payload.responseBody()), payload.chunks());
  const hasEnd = step.outcome === "complete" && !step.leftOpen;
  const read = async () => chunks.next().value ?? (hasEnd ? undefined : playFailure(step, call));
  return { head, body: { read, cancel: () => {} } };
}

function* splitChunks(bytes: Buffer, lengths: number[]): Generator<Buffer, undefined> {
  let offset = 0;
  for (const length of [...lengths, bytes.length]) {
    const chunk = bytes.subarray(offset, offset + length);
    offset += chunk.length;
    if (chunk.length > 0) yield chunk;
  }
}

/** An HTTP request as a call: redacted, and a model call if one of `apis` knows it. */
function describeRequest(request: WireRequest, { run, turn }: CallScope): Call {
  const { redactor, apis } = run;
  // A compressed body is stored expanded, so that it can be redacted, matched and read.
  const sent = bodyOf(request.body ?? "");
  const decoded = decodedBody(sent, headerValue(request.headers, "content-encoding"));
  // What was stored has been redacted already. A run that stores it again may have more rules, and so scans it again.
  const isStored = decoded && !run.recorder && !turn && run.player?.expectsBody(decoded);
  const body = isStored ? decoded : redactor.body(decoded ?? EMPTY_BODY);
  const headers = request.headers.filter(([name]) => decoded === sent || name.toLowerCase() !== "content-encoding");
  const http = { method: request.method, url: redactor.url(request.url), headers };
  const problem = decoded ? undefined : `its request ${EXPANDS_TOO_FAR}`;
  // A secret variable can hold a host, and a placeholder in its place may leave no URL to parse.
  const url = URL.parse(http.url) ?? new URL("http://redacted");
  const identified = identifyCall(http.method, url, body.encoding === "utf8" ? body.data : "", apis);
  // A model's key says nothing about its answer, and a fork sends the user's own.
  http.headers = redactor.headers(
    identified ? headers.filter(([name]) => !redactor.names.isCredentialHeader(name)) : headers,
  );
  if (!identified) return { kind: "http", name: `${http.method} ${url.host}${url.pathname}`, http, body, problem };

  const { api, vendor, model, path } = identified;
  const name = model ?? `${http.method} ${path}`;
  return { kind: api.kind, name, http, model: { api, vendor, requested: model }, body, problem };
}

const MAX_BODY_BYTES = 64 * 1024 * 1024;
const EXPANDS_TOO_FAR = "expands past the limit of 128 MiB, and was not kept";

/** What the agent has been given of one response. */
class ResponseLog {
  head: ResponseHead | undefined;
  framing: Framing<Uint8Array> | undefined;
  private chunks: Uint8Array[] = [];
  private size = 0;

  add(chunk: Uint8Array): void {
    this.size += chunk.length;
    if (this.size > MAX_BODY_BYTES) this.chunks = [];
    else this.chunks.push(chunk);
  }

  result(outcome: Outcome, redactor: Redactor): CallResult {
    if (!this.head) return { outcome };
    const { headers, url } = this.head;
    const head = { ...this.head, headers: redactor.headers(headers), url: url && redactor.url(url) };
    if (this.size > MAX_BODY_BYTES)
      return { outcome, head, problem: "its response is over the limit of 64 MiB, and was not kept" };

    const original = bodyOf(Buffer.concat(this.chunks));
    const frames = this.framing && redactedFrames(bodyBytes(original), this.framing, redactor);
    const lengths = (frames ?? this.chunks).map((chunk) => chunk.length);
    const given = frames ? bodyOf(Buffer.concat(frames)) : original;
    const { body, chunks, isUnread } = redactor.response(given, lengths, headerValue(headers, "content-encoding"));
    if (isUnread) return { outcome, head, problem: `its response ${EXPANDS_TOO_FAR}` };
    if (body !== original) head.headers = withLengthGrown(head.headers, bodyBytes(body).length - this.size);
    return { outcome, head, body, chunks };
  }
}

/** A binary stream's events without their secrets, framed anew so that lengths and checksums hold. Nothing if it has none. */
function redactedFrames(bytes: Uint8Array, framing: Framing<Uint8Array>, redactor: Redactor): Uint8Array[] | undefined {
  const lines = bodyOf(framing.decode(bytes).map(NDJSON.encode).join(""));
  const { body } = redactor.response(lines, []);
  return body.data === lines.data ? undefined : NDJSON.decode(bodyBytes(body)).map(framing.encode);
}
