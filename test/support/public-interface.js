import * as main from "rewind-otel";
import * as testing from "rewind-otel/testing";
import { declaredCommands } from "../../.build/command-reference.js";
import { Replay } from "../../dist/src/library/replay.js";
import { Rewind } from "../../dist/src/library/rewind.js";

/** Each command's own flags, by every name that the command has. */
export async function commandFlags() {
  const flags = {};
  for (const { name, alias = name, command } of await declaredCommands()) {
    flags[name] = command.options.map(({ long }) => long).sort();
    flags[alias] = flags[name];
  }
  return flags;
}

export const EXPORTS = { "rewind-otel": Object.keys(main), "rewind-otel/testing": Object.keys(testing) };

export function classMethods() {
  const { Recorder, RewindSpanProcessor, RewindFileExporter, RewindInstrumentation } = main;
  const classes = { Rewind, Replay, Recorder, RewindSpanProcessor, RewindFileExporter, RewindInstrumentation };
  const memberOf = (type) => (type === Recorder ? new Recorder() : type.prototype);
  return Object.fromEntries(Object.entries(classes).map(([name, type]) => [name, methodsOf(memberOf(type)).sort()]));
}

function methodsOf(object) {
  if (object === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(object))
    .filter(([name, { value }]) => name !== "constructor" && typeof value === "function")
    .map(([name]) => name);
  return [...own, ...methodsOf(Object.getPrototypeOf(object))];
}
