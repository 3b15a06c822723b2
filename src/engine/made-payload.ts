/** Payloads for answers that were never recorded, in the form in which recorded ones are served. */
import { type Body, bodyOf } from "../../exporters/body.js";
import { bytesOf, type WireBody } from "../providers/wire-api.js";
import type { Payload } from "../session/step.js";
import type { Call } from "./call.js";

export function valuePayload(call: Call, result: Body, error?: string): Payload {
  return {
    http: call.http,
    returns: "promise",
    hasRequestBody: ({ data, encoding }) => data === call.body.data && encoding === call.body.encoding,
    requestLength: () => call.body.data.length,
    requestHeaders: () => call.http?.headers ?? [],
    requestBody: () => call.body,
    head: () => undefined,
    responseBody: () => result,
    chunks: () => [],
    error: () => error,
  };
}

export function renderedPayload(call: Call, rendered: WireBody): Payload {
  return {
    ...valuePayload(call, bodyOf(bytesOf(rendered))),
    head: () => ({ status: 200, statusText: "OK", headers: [["content-type", rendered.contentType]] }),
    chunks: () => rendered.chunks.map((chunk) => Buffer.byteLength(chunk)),
  };
}
