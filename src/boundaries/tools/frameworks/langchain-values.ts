import { isObject } from "../../../base/json.js";
import { errorSerializer } from "../../../session/values/error-serializer.js";
import type { Serializer } from "../../../session/values/serializer.js";
import type { Exports } from "../../boundary.js";

type Class = new (...args: unknown[]) => object;
type Fields = Record<string, unknown>;

const FROM_FIELDS = [
  "ToolMessage",
  "AIMessage",
  "AIMessageChunk",
  "HumanMessage",
  "SystemMessage",
  "ChatMessage",
  "RemoveMessage",
  "Document",
  "Command",
];
/** LangGraph steers by throwing these, and knows them by a getter on their prototype. */
const SIGNALS = ["GraphInterrupt", "NodeInterrupt", "ParentCommand", "GraphDrained"];

/** The agent's own copies, the first loaded first. There are two when it has both the ESM and the CommonJS build. */
const classes = new Map<string, Class[]>();

/** What LangChain and LangGraph tell apart by class when a tool returns or throws it. */
export const serializers: Serializer[] = [
  ...FROM_FIELDS.map((name) => classSerializer(name, publicFields, (Class, fields) => new Class(fields))),
  classSerializer("Send", publicFields, (Send, { node, args, timeout }) => new Send(node, args, { timeout })),
  classSerializer(
    "Overwrite",
    ({ value }) => ({ value }),
    (Overwrite, { value }) => new Overwrite(value),
  ),
  ...SIGNALS.map((name) =>
    classSerializer(
      name,
      (error) => errorSerializer.serialize(error as unknown as Error),
      (Signal, stored) => Object.setPrototypeOf(errorSerializer.deserialize(stored), Signal.prototype),
    ),
  ),
];

export function learnClasses(exports: Exports): void {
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
