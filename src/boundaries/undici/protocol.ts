/** What passes between an undici dispatcher and its caller. Version 7 renamed the handler's methods, and takes both. */
import type { Duplex } from "node:stream";
import type { HeaderList } from "../../session/step.js";

export type HeaderFields = Record<string, string | string[]>;

export interface DispatchOptions {
  origin?: string | URL;
  path: string;
  method: string;
  query?: Record<string, string>;
  headers?: unknown;
  body?: unknown;
  upgrade?: unknown;
  servername?: string;
  maxRedirections?: number;
}

export interface Controller {
  abort(reason: unknown): void;
  pause(): void;
  resume(): void;
  rawHeaders?: unknown;
}

export interface Handler {
  onRequestStart?(controller: Controller, context?: unknown): void;
  onResponseStart?(controller: Controller, status: number, headers: HeaderFields, statusText?: string): void;
  onResponseData?(controller: Controller, chunk: Buffer): void;
  onResponseEnd?(controller: Controller, trailers: HeaderFields): void;
  onResponseError?(controller: Controller, error: unknown): void;
  onRequestUpgrade?(controller: Controller, status: number, headers: HeaderFields, socket: Duplex): void;

  onConnect?(abort: (reason?: unknown) => void): void;
  /** This and `onData` return false to pause. */
  onHeaders?(status: number, headers: Buffer[], resume: () => void, statusText?: string): unknown;
  onData?(chunk: Buffer): unknown;
  onComplete?(trailers: Buffer[]): void;
  onError?(error: unknown): void;
  onUpgrade?(status: number, headers: Buffer[], socket: Duplex): void;

  onResponseStarted?(): void;
}

/** Undici takes headers as an object, as pairs, or as one list of names and values in turn. */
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

/** A dispatcher keeps its state under symbols, whose descriptions a minifier leaves alone. */
export function privateField(dispatcher: object, description: string): unknown {
  const key = Object.getOwnPropertySymbols(dispatcher).find((symbol) => symbol.description === description);
  return key && Reflect.get(dispatcher, key);
}
