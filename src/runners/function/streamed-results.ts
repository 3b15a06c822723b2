/** What a turn returns may go on making calls while it is read, and code runs in the context of whoever reads it. */

import { ReadableStream } from "node:stream/web";

export type Enter = <T>(work: () => T) => T;

/** What the Vercel AI SDK's `streamText` and Mastra's `stream` give. Each reader gets all of the stream, from its start. */
interface TextStreamResult {
  textStream: AsyncIterable<string>;
  consumeStream(options: { onError(error: unknown): void }): Promise<void>;
}

function isTextStreamResult(value: unknown): value is TextStreamResult {
  return typeof Object(value).consumeStream === "function" && "textStream" in Object(value);
}

/** For a server: `result`, or one like it, whose calls stay in the turn whoever reads it. */
export function keptInTurn<T>(result: T, enter: Enter): T {
  if (result instanceof ReadableStream && !result.locked) return readInTurn(result, enter) as T;
  if (result instanceof Response && result.body && !result.body.locked && !result.url) {
    const Class = result.constructor as typeof Response;
    return new Class(readInTurn(result.body, enter), result) as T;
  }
  if (Object.prototype.toString.call(result) !== "[object AsyncGenerator]") return result;
  const generator = result as AsyncGenerator;
  for (const name of ["next", "return", "throw"] as const) {
    const method = generator[name].bind(generator);
    generator[name] = (value?: unknown) => enter(() => method(value));
  }
  return result;
}

function readInTurn(stream: ReadableStream, enter: Enter): ReadableStream {
  const reader = stream.getReader();
  const pull = async (controller: ReadableStreamDefaultController) => {
    const { done, value } = await enter(() => reader.read());
    if (done) controller.close();
    else controller.enqueue(value);
  };
  return new ReadableStream({ pull, cancel: (reason) => enter(() => reader.cancel(reason)) }, { highWaterMark: 0 });
}

/** For a run that ends with its function: reads `value` to its end now, and gives what can be read again. */
export async function drained(value: unknown): Promise<unknown> {
  if (isTextStreamResult(value)) await value.consumeStream({ onError() {} });
  if (value instanceof Response && value.body && !value.body.locked && !value.url) await value.clone().arrayBuffer();
  const isStream = value instanceof ReadableStream && !value.locked;
  if (!isStream && !(Symbol.asyncIterator in Object(value) && "next" in Object(value))) return value;
  const items: unknown[] = [];
  for await (const item of value as AsyncIterable<unknown>) items.push(item);
  const again = (async function* () {
    yield* items;
  })();
  return isStream ? ReadableStream.from(again) : again;
}

/** The pieces of a streamed result. Nothing for any other. */
export function piecesOf(result: unknown): AsyncIterable<unknown> | undefined {
  if (isTextStreamResult(result)) return result.textStream;
  if (result instanceof Response) return (result.body ?? ReadableStream.from([])) as AsyncIterable<unknown>;
  return Symbol.asyncIterator in Object(result) ? (result as AsyncIterable<unknown>) : undefined;
}
