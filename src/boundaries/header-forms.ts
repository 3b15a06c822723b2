/** Headers and heads as Node and undici give and take them. */
import type { IncomingMessage } from "node:http";
import type { HeaderList, ResponseHead } from "../session/step.js";

export type HeaderFields = Record<string, string | string[]>;

/** Takes headers as an object, as pairs, or as one list of names and values in turn. */
export function headerList(headers: unknown): HeaderList {
  const entries = Array.isArray(headers) ? inPairs(headers) : entriesOf(Object(headers));
  return entries.flatMap(([name, values]) =>
    values === undefined ? [] : [values].flat().map((value): [string, string] => [textOf(name), textOf(value)]),
  );
}

function inPairs(list: unknown[]): unknown[][] {
  return list.flatMap((name, at) => (at % 2 === 0 ? [[name, list[at + 1]]] : []));
}

function entriesOf(headers: object): unknown[][] {
  return Symbol.iterator in headers ? [...(headers as Iterable<unknown[]>)] : Object.entries(headers);
}

function textOf(value: unknown): string {
  return Buffer.isBuffer(value) ? value.toString("latin1") : String(value ?? "");
}

export function headerFields(headers: HeaderList): HeaderFields {
  const fields = new Map<string, string | string[]>();
  for (const [name, value] of headers) {
    const earlier = fields.get(name);
    fields.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(fields);
}

export function responseHead({ statusCode = 0, statusMessage = "", rawHeaders }: IncomingMessage): ResponseHead {
  return { status: statusCode, statusText: statusMessage, headers: headerList(rawHeaders) };
}

/** The head of an HTTP/1.1 request or response, as it is sent. */
export function headBytes(firstLine: string, headers: HeaderList): Buffer {
  const lines = [firstLine, ...headers.map(([name, value]) => `${name}: ${value}`)];
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
}
