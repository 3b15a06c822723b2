import { isDeepStrictEqual } from "node:util";
import { messageOf, RewindError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { assertInput } from "./assertions.js";
import type { Trace } from "./trace.js";

type OneOrMore<T> = T | readonly T[];

/** All must hold. The first three read the last model answer. */
export interface Goals {
  contains?: OneOrMore<string>;
  regex?: OneOrMore<string | RegExp>;
  /** `PATH=VALUE`, on the answer as JSON, which may be inside a code fence. */
  json?: OneOrMore<string>;
  /** A tool that the model asked for. */
  tool?: OneOrMore<string>;
}

export type Goal = Goals | ((trace: Trace) => boolean | Promise<boolean>);

const FENCED = /```[^\n`]*\n([\s\S]*?)```/g;

/** Throws BAD_INPUT now for a goal that cannot be used, before anything has been paid for. */
export function goalTest(goal: Goal): (trace: Trace) => Promise<boolean> {
  if (typeof goal === "function") return async (trace) => Boolean(await goal(trace));
  const { contains = [], regex = [], json = [], tool = [], ...unknown } = goal;
  const tests = [
    ...[contains].flat().map((text) => (trace: Trace) => trace.text.includes(text)),
    ...[regex].flat().map(regexTest),
    ...[json].flat().map(jsonTest),
    ...[tool].flat().map((name) => (trace: Trace) => trace.reached(name)),
  ];
  const isUsable = tests.length > 0 && Object.keys(unknown).length === 0;
  assertInput(isUsable, "A goal is a function, or an object with contains, regex, json or tool.");
  return async (trace) => tests.every((test) => test(trace));
}

/** Each goal that does not hold, in words. */
export async function missedGoals(goals: Goals, trace: Trace): Promise<string[]> {
  const missed: string[] = [];
  for (const [kind, values = []] of Object.entries(goals)) {
    for (const value of [values].flat()) {
      if (!(await goalTest({ [kind]: value })(trace))) missed.push(`${kind} ${JSON.stringify(String(value))}`);
    }
  }
  return missed;
}

function regexTest(source: string | RegExp): (trace: Trace) => boolean {
  try {
    const pattern = new RegExp(source);
    return ({ text }) => text.search(pattern) >= 0;
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot use the goal's pattern. ${messageOf(cause)}`, { cause });
  }
}

function jsonTest(goal: string): (trace: Trace) => boolean {
  const [, path, value = ""] = /^([^=]+)=(.*)$/s.exec(goal) ?? [];
  assertInput(path, `A JSON goal is PATH=VALUE, as in order.status=refunded, and this is "${goal}".`);
  const keys = path.replace(/^\$/, "").match(/[^.[\]"']+/g) ?? [];
  const child = (parent: unknown, key: string) => Object.getOwnPropertyDescriptor(Object(parent), key)?.value;
  return ({ text }) => {
    const found = keys.reduce(child, jsonIn(text));
    // The shell has no types, so 42 is met by the number and by the string.
    return found !== undefined && (found === value || isDeepStrictEqual(found, parseJson(value)));
  };
}

/** Models wrap JSON in a code fence, or in a sentence. */
export function jsonIn(text: string): unknown {
  const fenced = [...text.matchAll(FENCED)].map(([, inside = ""]) => inside).reverse();
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  return [text, ...fenced, braced].map(parseJson).find((value) => value !== undefined);
}
