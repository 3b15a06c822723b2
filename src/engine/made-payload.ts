import { type Body, bodyOf } from "../../exporters/body.js";
import type { RenderedResponse } from "../providers/provider.js";
import type { Payload } from "../session/step.js";
import type { Call } from "./call.js";

/** A function's answer that was never recorded as such, in the form in which recorded ones are served. */
export function valuePayload(call: Call, result: Body, error?: string): Payload {
  return {
    http: call.http,
    returns: "promise",
    hasRequestBody: ({ data, encoding }) => data === call.body.data && encoding === call.body.encoding,
    requestHeaders: () => call.http?.headers ?? [],
    requestBody: () => call.body,
    head: () => undefined,
    responseBody: () => result,
    chunks: () => [],
    error: () => error,
  };
}

/** Likewise, for a response over HTTP. */
export function renderedPayload(call: Call, { contentType, chunks }: RenderedResponse, status = 200): Payload {
  return {
    ...valuePayload(call, bodyOf(chunks.join(""))),
    head: () => ({ status, statusText: status === 200 ? "OK" : "", headers: [["content-type", contentType]] }),
    chunks: () => chunks.map((chunk) => Buffer.byteLength(chunk)),
  };
}
