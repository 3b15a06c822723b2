import { EventEmitter, on } from "node:events";
import { allowsBody, READ_AHEAD, type WireRequest, type WireResponse } from "../../engine/port.js";
import { headerList } from "../header-forms.js";
import type { Controller, Handler } from "./protocol.js";

/** Sends a request through the agent's own dispatcher, with its pool, its TLS options, its timeouts and its proxy. */
export function dispatchLive({ method, signal }: WireRequest, dispatch: (handler: Handler) => unknown) {
  return new Promise<WireResponse>((resolve, reject) => {
    let abortLive: Controller["abort"] | undefined;
    let resumeLive = () => {};
    let paused = false;
    const pause = () => {
      paused = true;
    };
    const resume = () => {
      paused = false;
      resumeLive();
    };
    // `on` pauses and resumes its emitter, and gives the chunks that wait before it throws an error.
    const source = Object.assign(new EventEmitter(), { pause, resume }).on("error", reject);
    const events = on(source, "data", { close: ["end"], highWaterMark: READ_AHEAD });
    const body = { read: async () => (await events.next()).value?.[0], cancel: (why: unknown) => abortLive?.(why) };
    signal?.addEventListener("abort", () => abortLive?.(signal.reason));

    const onConnect = (abort: Controller["abort"]) => {
      abortLive = abort;
      if (signal?.aborted) abort(signal.reason);
    };
    const onHeaders = (status: number, headers: unknown, resumeResponse: () => void, statusText = "") => {
      if (status < 200) return true;
      resumeLive = resumeResponse;
      const head = { status, statusText, headers: headerList(headers) };
      resolve(allowsBody(method, status) ? { head, body } : { head });
      return true;
    };
    const onData = (chunk: Buffer) => {
      if (chunk.length > 0) source.emit("data", chunk);
      return !paused;
    };
    const onComplete = () => source.emit("end");
    const onError = (error: unknown) => source.emit("error", error);

    dispatch({
      onConnect,
      onHeaders,
      onData,
      onComplete,
      onError,
      onRequestStart: (controller) => onConnect((reason) => controller.abort(reason)),
      onResponseStart(controller, status, fields, statusText) {
        const headers = Array.isArray(controller.rawHeaders) ? controller.rawHeaders : fields;
        onHeaders(status, headers, () => controller.resume(), statusText);
      },
      onResponseData: (controller, chunk) => onData(chunk) || controller.pause(),
      onResponseEnd: onComplete,
      onResponseError: (_, error) => onError(error),
    });
  });
}
