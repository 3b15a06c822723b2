import type { Attributes, AttributeValue } from "../../exporters/span.js";
import { type Fields, integer, message, messages, text, wrongType } from "./fields.js";

export function attributes(fields: Fields, key = "attributes"): Attributes & Record<string, AttributeValue> {
  let result: Record<string, AttributeValue> = {};
  for (const pair of messages(fields, key)) {
    const name = text(pair, "key");
    const value = anyValue(message(pair, "value"));
    // Assignment would lose this one.
    if (name === "__proto__") result = { ...result, [name]: value };
    else result[name] = value;
  }
  return result;
}

/** What JSON cannot hold becomes a string: bytes in base64, integers beyond 2^53 in decimal, NaN and the infinities. */
export function anyValue(value: Fields): AttributeValue {
  for (const key of Object.keys(value)) {
    const content = value[key];
    if (content === null) continue;
    switch (key) {
      case "stringValue":
        return text(value, key);
      case "boolValue":
        return boolean(content);
      case "intValue": {
        const exact = integer(value, key);
        return Number.isSafeInteger(Number(exact)) ? Number(exact) : String(exact);
      }
      case "doubleValue":
        return double(content);
      case "arrayValue":
        return messages(message(value, key), "values").map(anyValue);
      case "kvlistValue":
        return attributes(message(value, key), "values");
      case "bytesValue":
        return Buffer.isBuffer(content) ? content.toString("base64") : text(value, key);
    }
  }
  return null;
}

function boolean(content: unknown): boolean {
  if (content === true || content === "true") return true;
  if (content === false || content === "false") return false;
  throw wrongType("boolValue", "true or false");
}

function double(content: unknown): number | string {
  const number = typeof content === "string" ? Number(content) : content;
  if (typeof number !== "number" || (typeof content === "string" && Number.isNaN(number) && content !== "NaN")) {
    throw wrongType("doubleValue", "a number");
  }
  return Number.isFinite(number) ? number : String(number);
}
