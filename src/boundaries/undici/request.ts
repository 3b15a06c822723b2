import { stringify } from "node:querystring";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { WireRequest } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import { headerFields, headerList } from "../header-forms.js";
import { type DispatchOptions, privateField } from "./protocol.js";

/** Nothing for a request that undici will refuse, or whose origin a dispatcher further in has yet to choose. */
export function urlOf(dispatcher: object, { origin, path, method, query, body }: DispatchOptions): URL | null {
  if (!isWhole(body) && !isIterable(body) && !isStream(body) && !blobOf(body)) return null;
  const base = URL.parse(String(privateField(dispatcher, "url") ?? origin));
  if (!base || !/^https?:$/.test(base.protocol) || typeof path !== "string" || typeof method !== "string") return null;
  const search = query && stringify(query);
  // A request to a plain proxy has the whole URL as its path.
  const address = /^https?:\/\//i.test(path) ? path : base.origin + path.replace(/^\/?/, "/");
  return URL.parse(search ? `${address}?${search}` : address);
}

/** Calls `send` with the whole request. It does so at once unless the body is a stream or a form, which is read first. */
export async function readRequest<Answer>(
  url: URL,
  { method, headers, body }: DispatchOptions,
  signal: AbortSignal,
  send: (request: WireRequest) => Promise<Answer>,
): Promise<Answer> {
  const request = { method, url: url.href, headers: headerList(headers), signal };
  if (isWhole(body)) return send({ ...request, body: bytesOf(body) });

  const blob = tagOf(body) === "FormData" ? await encodeForm(body as FormData) : blobOf(body);
  if (blob?.type && !headerValue(request.headers, "content-type")) request.headers.push(["content-type", blob.type]);
  const bytes = await (blob ? blob.arrayBuffer() : buffer(Readable.from(chunksOf(body), { signal })));
  return send({ ...request, body: bytesOf(bytes) });
}

type WholeBody = string | ArrayBuffer | ArrayBufferView | null | undefined;

function isWhole(body: unknown): body is WholeBody {
  return body == null || typeof body === "string" || ArrayBuffer.isView(body) || tagOf(body) === "ArrayBuffer";
}

function isIterable(value: unknown): boolean {
  return Symbol.iterator in Object(value) || Symbol.asyncIterator in Object(value);
}

function isStream(value: unknown): value is Readable {
  return typeof Object(value).pipe === "function";
}

/** The oldest kind of stream, which the form-data package makes, cannot be iterated. */
function chunksOf(body: unknown): AsyncIterable<unknown> {
  if (isIterable(body) || !isStream(body)) return body as AsyncIterable<unknown>;
  const chunks = new PassThrough();
  return body.on("error", (error) => chunks.destroy(error)).pipe(chunks);
}

function bytesOf(body: WholeBody): WireRequest["body"] {
  if (body == null || typeof body === "string") return body?.toWellFormed();
  return ArrayBuffer.isView(body) ? Buffer.from(body.buffer, body.byteOffset, body.byteLength) : Buffer.from(body);
}

/** Each copy of undici has classes of its own, so `instanceof` cannot tell. */
function tagOf(value: unknown): unknown {
  return Object(value)[Symbol.toStringTag];
}

function blobOf(body: unknown): Pick<Blob, "type" | "arrayBuffer"> | undefined {
  return tagOf(body) === "Blob" || tagOf(body) === "File" ? (body as Blob) : undefined;
}

async function encodeForm(form: FormData): Promise<Pick<Blob, "type" | "arrayBuffer">> {
  const copy = new FormData();
  for (const [name, value] of form) {
    if (typeof value === "string") copy.append(name, value);
    else copy.append(name, new File([Buffer.from(await value.arrayBuffer())], value.name, { type: value.type }));
  }
  const encoded = new Response(copy);
  return { type: encoded.headers.get("content-type") ?? "", arrayBuffer: () => encoded.arrayBuffer() };
}

/** The caller's options, with the body that has been read or with a fork's edits. */
export function optionsFor(options: DispatchOptions, original: WireRequest, edited?: WireRequest): DispatchOptions {
  if (!edited) {
    const { headers, body } = options;
    // Headers that undici would refuse must reach it. Those that came from an iterator may be used up.
    const areKept = isWhole(body) && (Array.isArray(headers) || !isIterable(headers));
    return { ...options, headers: areKept ? headers : headerFields(original.headers), body: original.body };
  }
  const { origin, pathname, search } = new URL(edited.url);
  const stays = origin === new URL(original.url).origin;
  const headers = headerFields(edited.headers.filter(([name]) => stays || name.toLowerCase() !== "host"));
  const address = { origin, path: pathname + search, query: undefined, ...(!stays && { servername: undefined }) };
  return { ...options, ...address, method: edited.method, headers, body: edited.body };
}
