import { isObject } from "../../../base/json.js";
import type { AnyFunction, BoundaryHost, Exports } from "../../boundary.js";
import { captureTool, type Framework } from "../capture-tool.js";
import { learnClasses, serializers } from "./langchain-values.js";

interface Tool {
  name: string;
  call: AnyFunction;
  _call: AnyFunction;
}

/** LangChain takes a generator's return value for the tool's result, and a step keeps only what is yielded. */
type Progress = { yielded: unknown } | { returned: unknown };

const patched = new WeakSet<object>();

/** Every tool is a `StructuredTool`, whether `tool()`, a constructor, a subclass or another package made it. */
export const langChain: Framework = {
  name: "LangChain",
  userAgent: /^langchainjs/,
  hooks: [
    { specifiers: ["@langchain/core/tools"], dependents: ["langchain"], onLoad: patchBaseClass },
    {
      specifiers: [
        "@langchain/core/messages",
        "@langchain/core/documents",
        "@langchain/langgraph",
        "@langchain/langgraph/web",
      ],
      onLoad: learnClasses,
    },
  ],
};

function patchBaseClass({ StructuredTool }: Exports, host: BoundaryHost): void {
  const prototype = (StructuredTool as { prototype?: Tool } | undefined)?.prototype;
  if (typeof prototype?.call !== "function") throw new Error("this version has no StructuredTool with a call method");
  if (patched.has(prototype)) return;
  patched.add(prototype);
  host.patch(
    prototype,
    "call",
    (call) =>
      function (this: Tool, ...args) {
        if (!patched.has(this)) host.patch(this, "_call", capturing);
        patched.add(this);
        return call.apply(this, args);
      },
  );
}

/** `_call` gets the parsed arguments, and its result is yet to be put in a message with this call's id. */
function capturing(body: AnyFunction): AnyFunction {
  return async function _call(this: Tool, ...args: unknown[]): Promise<unknown> {
    const result = await captureTool({ name: this.name, input: args[0], serializers }, async () => {
      const value = await body.apply(this, args);
      return isIterator(value) ? toProgress(value) : value;
    });
    return isProgress(result) ? fromProgress(result) : result;
  };
}

async function* toProgress(iterator: AsyncIterator<unknown>): AsyncGenerator<Progress> {
  try {
    for (;;) {
      const { done, value } = await iterator.next();
      yield done ? { returned: value } : { yielded: value };
      if (done) return;
    }
  } finally {
    await iterator.return?.();
  }
}

async function* fromProgress(progress: AsyncIterable<Progress>): AsyncGenerator<unknown, unknown> {
  let result: unknown;
  for await (const item of progress) {
    if ("yielded" in item) yield item.yielded;
    else result = item.returned;
  }
  return result;
}

function isIterator(value: unknown): value is AsyncIterator<unknown> {
  return isObject(value) && typeof value.next === "function";
}

/** A live one is a generator, and a served one a bare iterable. A stream is neither. */
function isProgress(value: unknown): value is AsyncIterable<Progress> {
  if (!isObject(value) || !(Symbol.asyncIterator in value)) return false;
  return isIterator(value) || Object.getPrototypeOf(value) === Object.prototype;
}
