import { isDeepStrictEqual } from "node:util";
import { isObject } from "../base/json.js";
import { eventsOf, type RunEvent } from "../inspect/events.js";
import { type ToolCall, textOf, toolCallsOf } from "../providers/messages.js";
import type { Step } from "../session/step.js";
import type { Serializer } from "../session/values/serializer.js";

/** What happened in a fork, from the fork step on. Goals and scorers judge this. */
export interface Trace {
  /** The last model answer's text. */
  text: string;
  /** What the models asked for, whether or not the tools then ran. */
  toolCalls: Pick<ToolCall, "name" | "arguments">[];
  /** What the harness or handler returned, or the command's stdout if it was captured. */
  result: unknown;
  events(): RunEvent[];
  /** Whether this tool was asked for or called. `args` need hold only the fields that matter. */
  reached(tool: string, args?: unknown): boolean;
  /** Set when there is a workspace, for the commands of a goal. */
  runCommand?(command: string, timeoutSeconds?: number): Promise<CommandResult>;
}

export interface CommandResult {
  command: string;
  /** Null when it was killed. */
  exitCode: number | null;
  timedOut: boolean;
  /** The end of its stdout and stderr together, redacted. */
  output: string;
}

export function traceOf(steps: readonly Step[], result: unknown, serializers: readonly Serializer[] = []): Trace {
  const answers = steps.flatMap((step) => {
    const message = step.kind === "model" && step.modelResponse()?.messages[0];
    return message ? [{ step, message }] : [];
  });
  // A sub-agent's answer inside a tool is not the agent's.
  const last = answers.findLast(({ step }) => step.within === undefined) ?? answers.at(-1);
  const toolCalls = answers
    .flatMap(({ message }) => toolCallsOf(message))
    .map((call) => ({ name: call.name, arguments: call.arguments }));
  const events = () => eventsOf(steps, serializers);
  return {
    text: last ? textOf(last.message) : "",
    toolCalls,
    result,
    events,
    reached(tool, args) {
      const called = events().filter(({ kind }) => kind === "tool");
      const all = [...toolCalls, ...called.map(({ name, input }) => ({ name, arguments: input }))];
      return all.some((call) => call.name === tool && (args === undefined || includes(call.arguments, args)));
    },
  };
}

function includes(actual: unknown, wanted: unknown): boolean {
  if (!isObject(actual) || !isObject(wanted) || Object.getPrototypeOf(wanted) !== Object.prototype)
    return isDeepStrictEqual(actual, wanted);
  return Object.entries(wanted).every(([key, value]) => includes(actual[key], value));
}
