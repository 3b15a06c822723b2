/** What a turn returns may go on making calls while it is read, and code runs in the context of whoever reads it. */

import { finished, type Readable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { real } from "../../engine/real-clock.js";

const CALLBACKS_MS = 5000;

export type Enter = <T>(work: () => T) => T;

/** What the Vercel AI SDK's `streamText` and Mastra's `stream` give. Each reader gets all of the stream, from its start. */
interface TextStreamResult {
  textStream: AsyncIterable<string>;
  consumeStream(options: { onError(error: unknown): void }): Promise<void>;
  baseStream?: unknown;
  _totalUsage?: { promise?: Promise<unknown> };
  _waitUntilFinished?(): Promise<unknown>;
}

function isTextStreamResult(value: unknown): value is TextStreamResult {
  return typeof Object(value).consumeStream === "function" && "textStream" in Object(value);
}

/** For a server: `result`, or one like it, whose calls stay in the turn whoever reads it. `onEnd` says that no more will come. */
export function keptInTurn<T>(result: T, enter: Enter, onEnd: () => void): T {
  if (result instanceof ReadableStream && !result.locked) return readInTurn(result, enter, onEnd) as T;
  if (result instanceof Response && result.body && !result.body.locked && !result.url) {
    const Class = result.constructor as typeof Response;
    return new Class(readInTurn(result.body, enter, onEnd), result) as T;
  }
  if (isTextStreamResult(result)) whenGenerated(result, onEnd);
  else if (Symbol.asyncIterator in Object(result)) iteratedInTurn(result as Streaming, enter, onEnd);
  else onEnd();
  return result;
}

/** A generator, a Node stream, or an SDK's run, which may go on by itself and then says when it is over. */
type Streaming = AsyncIterable<unknown> & {
  completed?: Promise<unknown>;
  once?(event: string, listener: () => void): unknown;
};

function iteratedInTurn(result: Streaming, enter: Enter, onEnd: () => void): void {
  const inTurn = (iterator: AsyncIterator<unknown>) => {
    for (const name of ["next", "return", "throw"] as const) {
      const method = iterator[name]?.bind(iterator);
      if (method)
        iterator[name] = (value?: unknown) =>
          endingWith(
            enter(() => method(value)),
            onEnd,
          );
    }
    return iterator;
  };
  if (typeof result.completed?.then === "function") return void result.completed.then(onEnd, onEnd);
  for (const event of ["end", "close"]) result.once?.(event, onEnd);
  const iterate = result[Symbol.asyncIterator].bind(result);
  if ("next" in result) inTurn(result as unknown as AsyncIterator<unknown>);
  else Reflect.set(result, Symbol.asyncIterator, () => inTurn(enter(iterate)));
}

function readInTurn(stream: ReadableStream, enter: Enter, onEnd: () => void): ReadableStream {
  const reader = stream.getReader();
  const pull = async (controller: ReadableStreamDefaultController) => {
    const { done, value } = await endingWith(
      enter(() => reader.read()),
      onEnd,
    );
    if (done) controller.close();
    else controller.enqueue(value);
  };
  const cancel = (reason: unknown) => enter(() => reader.cancel(reason)).finally(onEnd);
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}

async function endingWith<Read extends { done?: boolean }>(reading: Promise<Read>, onEnd: () => void): Promise<Read> {
  let read: Read | undefined;
  try {
    read = await reading;
    return read;
  } finally {
    if (!read || read.done) onEnd();
  }
}

/**
 * Such a result's public promises would read the stream, and so go on paying after the client has left. Its own stream
 * ends last. If the handler has split that already, only the usage shows the end, and the app's callbacks follow it.
 */
function whenGenerated(result: TextStreamResult, onEnd: () => void): void {
  if (result.baseStream instanceof ReadableStream) finished(result.baseStream as unknown as Readable, onEnd);
  const soon = () => real.setTimeout(onEnd, CALLBACKS_MS).unref();
  (result._totalUsage?.promise ?? result._waitUntilFinished?.())?.then(soon, soon);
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
