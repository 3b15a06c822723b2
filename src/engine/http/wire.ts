import { decodeContent } from "../../../exporters/content-encoding.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList, ResponseHead } from "../../session/step.js";

/** An HTTP request as any client made it, secrets and all. */
export interface WireRequest {
  method: string;
  url: string;
  headers: HeaderList;
  body?: string | Uint8Array;
  signal?: AbortSignal;
}

/** A body that moves only when it is read, so that a stream stays live and can be cancelled. */
export interface BodyReader {
  /** The next chunk, never empty, or nothing at the end. One read at a time. */
  read(): Promise<Uint8Array | undefined>;
  cancel(reason?: unknown): void;
}

export interface WireResponse {
  head: ResponseHead;
  /** Absent where HTTP allows none, as for 204 and HEAD. */
  body?: BodyReader;
}

/** Makes the real call, or for a fork an edited one in its place. It must honour the request's signal. */
export type SendLive = (edited?: WireRequest) => Promise<WireResponse>;

const NO_BODY = new Set([101, 204, 205, 304]);

export function allowsBody(method: string | undefined, status: number): boolean {
  return method !== "HEAD" && !NO_BODY.has(status);
}

/** How many chunks of a live response may wait for the agent before the server is made to wait too. */
export const READ_AHEAD = 64;

/** Takes the chunks out of the list as they are read. */
export function readerOfChunks(chunks: Uint8Array[]): BodyReader {
  return { read: async () => chunks.shift(), cancel() {} };
}

/** Reads a body to its end, and undoes its `content-encoding`. */
export async function wholeBody(body: BodyReader | undefined, headers: HeaderList): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for (let chunk = await body?.read(); chunk; chunk = await body?.read()) chunks.push(chunk);
  return decodeContent(Buffer.concat(chunks), headerValue(headers, "content-encoding"));
}
