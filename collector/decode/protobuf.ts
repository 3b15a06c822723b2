import protobuf from "protobufjs";
import { messageOf } from "../../src/base/errors.js";
import type { JsonObject } from "../../src/base/json.js";
import { BadOtlp, messages, tooManyValues } from "./fields.js";
import { AnyRequest, REQUEST_TYPES, type Signal } from "./schema.js";

/** Stops decoding at the limit on values, before they are all in memory. */
class CountingReader extends protobuf.BufferReader {
  override discardUnknown = true;
  private count = 0;

  constructor(
    bytes: Buffer,
    private readonly maxValues: number,
  ) {
    super(bytes);
  }

  override tag(): number {
    if (++this.count > this.maxValues) throw tooManyValues(this.maxValues);
    return super.tag();
  }
}

export function parseProtobuf(bytes: Buffer, signal: Signal, maxValues: number): JsonObject {
  return decode(REQUEST_TYPES[signal], bytes, maxValues);
}

/**
 * Protobuf does not name its type, but the first item gives it away. Field 1 is a span's trace id, a metric's name, and
 * in a log record not bytes at all. Undefined for a request with no items.
 */
export function signalOf(bytes: Buffer, maxValues: number): Signal | "metrics" | undefined {
  const [item] = messages(decode(AnyRequest, bytes, maxValues), "resources")
    .flatMap((resource) => [...messages(resource, "scopes"), ...messages(resource, "libraries")])
    .flatMap((scope) => messages(scope, "items"));
  if (!item) return undefined;
  const hasIds = (item.first as Buffer).length === 16 && (item.second as Buffer).length === 8;
  if (hasIds || Object.hasOwn(item, "spanStart")) return "traces";
  return Object.hasOwn(item, "first") ? "metrics" : "logs";
}

function decode(type: protobuf.Type, bytes: Buffer, maxValues: number): JsonObject {
  try {
    return type.decode(new CountingReader(bytes, maxValues)) as unknown as JsonObject;
  } catch (error) {
    if (error instanceof BadOtlp) throw error;
    if (/depth/.test(messageOf(error))) throw new BadOtlp("its values are nested too deeply");
    throw new BadOtlp(`it is cut short, or is not OTLP protobuf (${messageOf(error)})`);
  }
}
