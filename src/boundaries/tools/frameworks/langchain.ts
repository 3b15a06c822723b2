import { isObject } from "../../../base/json.js";
import { errorSerializer } from "../../../session/values/built-in.js";
import type { Serializer } from "../../../session/values/serializer.js";
import { type AnyFunction, type BoundaryHost, type Exports, intercept } from "../../boundary.js";
import { captureFrameworkTool, type Framework } from "../capture-tool.js";
import { learnInterrupt, resumeOf } from "./langgraph-resume.js";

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
    { specifiers: ["@langchain/core/messages", "@langchain/core/documents"], onLoad: learnClasses },
    { specifiers: ["@langchain/langgraph", "@langchain/langgraph/web"], onLoad: learnClasses },
  ],
};

function patchBaseClass({ StructuredTool }: Exports, host: BoundaryHost): void {
  const prototype = (StructuredTool as { prototype?: Tool } | undefined)?.prototype;
  if (typeof prototype?.call !== "function") throw new Error("this version has no StructuredTool with a call method");
  if (patched.has(prototype)) return;
  patched.add(prototype);
  const patchBody = intercept<Tool>(({ self: tool, proceed }) => {
    if (!patched.has(tool)) host.patch(tool, "_call", capturing);
    patched.add(tool);
    return proceed();
  });
  host.patch(prototype, "call", patchBody);
}

/** `_call` gets the parsed arguments, and its result is yet to be put in a message with this call's id. */
function capturing(body: AnyFunction): AnyFunction {
  return async function _call(this: Tool, ...args: unknown[]): Promise<unknown> {
    const resumed = resumeOf(args[2]);
    const input = resumed?.addTo(args[0]) ?? args[0];
    try {
      const result = await captureFrameworkTool({ name: this.name, input, serializers }, async () => {
        const value = await body.apply(this, args);
        return isIterator(value) ? toProgress(value) : value;
      });
      return isProgress(result) ? fromProgress(result) : result;
    } finally {
      resumed?.catchUp();
    }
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

type Class = new (...args: unknown[]) => object;
type Fields = Record<string, unknown>;

const MESSAGES = ["Tool", "AI", "Human", "System", "Chat", "Remove"].map((role) => `${role}Message`);
/** The classes whose constructor takes their public fields as one object. */
const FROM_FIELDS = [...MESSAGES, "AIMessageChunk", "Document", "Command"];
/** LangGraph steers by throwing these, and knows them by a getter on their prototype. */
const SIGNALS = ["GraphInterrupt", "NodeInterrupt", "ParentCommand", "GraphDrained"];

/** The agent's own copies, the first loaded first. There are two when it has both the ESM and the CommonJS build. */
const classes = new Map<string, Class[]>();

const onlyValue = ({ value }: Fields) => ({ value });

/** What LangChain and LangGraph tell apart by class when a tool returns or throws it. */
const serializers: Serializer[] = [
  ...FROM_FIELDS.map((name) => classSerializer(name, publicFields, (Class, fields) => new Class(fields))),
  classSerializer("Send", publicFields, (Send, { node, args, timeout }) => new Send(node, args, { timeout })),
  classSerializer("Overwrite", onlyValue, (Overwrite, { value }) => new Overwrite(value)),
  ...SIGNALS.map((name) =>
    classSerializer(
      name,
      (error) => errorSerializer.serialize(error as unknown as Error),
      (Signal, stored) => Object.setPrototypeOf(errorSerializer.deserialize(stored), Signal.prototype),
    ),
  ),
];

function learnClasses(exports: Exports): void {
  learnInterrupt(exports);
  for (const name of [...FROM_FIELDS, "Send", "Overwrite", ...SIGNALS]) {
    if (typeof exports[name] === "function") classes.set(name, [...(classes.get(name) ?? []), exports[name] as Class]);
  }
}

function classSerializer<Stored>(
  name: string,
  serialize: (value: Fields) => Stored,
  build: (Class: Class, stored: Stored) => Fields | object,
): Serializer<Fields, Stored> {
  return {
    name: `langchain.${name}`,
    test: (value) => isObject(value) && (classes.get(name) ?? []).some((Class) => value.constructor === Class),
    serialize,
    deserialize(stored) {
      const Class = classes.get(name)?.[0];
      if (!Class) throw new Error(`The recorded result holds a LangChain ${name}. Import that class outside the tool.`);
      return build(Class, stored) as Fields;
    },
  };
}

function publicFields(value: Fields): Fields {
  return Object.fromEntries(Object.entries(value).filter(([key, item]) => item !== undefined && !/^l[cg]_/.test(key)));
}
