/** AWS's binary event stream. An event is an object with one field, named for its type, as in the AWS SDKs. */
import { EventStreamCodec } from "@smithy/core/event-streams";
import { asObject, type JsonObject, parseJson } from "../base/json.js";
import type { Framing } from "./framing.js";

const PRELUDE_BYTES = 12;
const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

export const EVENT_STREAM: Framing<Uint8Array> = {
  contentType: "application/vnd.amazon.eventstream",
  decode(bytes) {
    const events: JsonObject[] = [];
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    try {
      for (let at = 0; at + PRELUDE_BYTES <= bytes.length; at += view.getUint32(at))
        events.push(eventOf(bytes.subarray(at, at + view.getUint32(at))));
    } catch {
      // The rest was cut, or is no event stream.
    }
    return events;
  },
  encode(event) {
    const [[name, payload] = ["", {}]] = Object.entries(event);
    const kind = name.endsWith("Exception") ? "exception" : "event";
    const fields = { [`:${kind}-type`]: name, ":content-type": "application/json", ":message-type": kind };
    const headers = Object.entries(fields).map(([key, value]) => [key, { type: "string", value }]);
    const json = JSON.stringify(payload);
    const body = name === "chunk" ? JSON.stringify({ bytes: Buffer.from(json).toString("base64") }) : json;
    return codec.encode({ headers: Object.fromEntries(headers), body: Buffer.from(body) });
  },
};

/** `p` is random padding. A `chunk` holds a model's own event in base64. */
function eventOf(frame: Uint8Array): JsonObject {
  const { headers, body } = codec.decode(frame);
  const name = headers[":event-type"]?.value ?? headers[":exception-type"]?.value;
  if (name === undefined) return { modelStreamErrorException: { message: headers[":error-message"]?.value } };
  const { p: _, ...payload } = asObject(parseJson(Buffer.from(body).toString()));
  const value = name === "chunk" ? parseJson(Buffer.from(String(payload.bytes), "base64").toString()) : payload;
  return { [String(name)]: value ?? {} };
}

/** The error that ended a stream, as a body with one would have it. */
export function exceptionIn(events: JsonObject[]): JsonObject | undefined {
  const [type, value] = events.flatMap(Object.entries).find(([name]) => name.endsWith("Exception")) ?? [];
  return type ? { type, message: asObject(value).message ?? type } : undefined;
}
