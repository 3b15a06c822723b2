/** What passes between an undici dispatcher and its caller. Version 7 renamed the handler's methods, and takes both. */
import type { Duplex } from "node:stream";
import type { HeaderFields } from "../header-forms.js";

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

/** A dispatcher keeps its state under symbols, whose descriptions a minifier leaves alone. */
export function privateField(dispatcher: object, description: string): unknown {
  const key = Object.getOwnPropertySymbols(dispatcher).find((symbol) => symbol.description === description);
  return key && Reflect.get(dispatcher, key);
}
