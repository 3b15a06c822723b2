import { isUtf8 } from "node:buffer";
import { asObject } from "../src/base/json.js";

/** A payload as an attribute can hold it: text when the bytes are valid UTF-8, else base64. */
export interface Body {
  data: string;
  encoding: "utf8" | "base64";
}

export const EMPTY_BODY: Body = { data: "", encoding: "utf8" };

export function bodyOf(content: string | Uint8Array): Body {
  if (typeof content === "string") return { data: content, encoding: "utf8" };
  const encoding = isUtf8(content) ? "utf8" : "base64";
  return { data: Buffer.from(content.buffer, content.byteOffset, content.byteLength).toString(encoding), encoding };
}

/** Reads one that was stored as JSON. Nothing for a value of another shape. */
export function asBody(stored: unknown): Body | undefined {
  const { data, encoding } = asObject(stored);
  return typeof data === "string" ? { data, encoding: encoding === "base64" ? "base64" : "utf8" } : undefined;
}

export function bodyBytes(body: Body): Buffer {
  return Buffer.from(body.data, body.encoding);
}

/** For reading, not for serving: a stream cut inside a character is stored as base64, and is still mostly text. */
export function bodyText(body: Body): string {
  return body.encoding === "utf8" ? body.data : bodyBytes(body).toString("utf8");
}

/** A placeholder is rarely as long as the secret was, and headers must agree with the bytes that are served. */
export function withLengthGrown(headers: [string, string][], growth: number): [string, string][] {
  return headers.map(([name, value]) => {
    const isLength = name.toLowerCase() === "content-length" && /^\d+$/.test(value);
    return [name, isLength ? String(Number(value) + growth) : value];
  });
}
