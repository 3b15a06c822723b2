import { assertConfig } from "../../base/assertions.js";
import type { AnyModel } from "../presets/model-types.js";

export type Tools = Record<string, (...args: never[]) => unknown>;

/** What a harness reaches the world through. Each use of it is a step. */
export interface Context<T extends Tools = Tools, Model = AnyModel, Input = unknown> {
  /** What `recordRun` was given, or on replay what was recorded. */
  readonly input: Input;
  readonly model: Model;
  readonly tools: T;
  /** Milliseconds since the epoch. */
  clock(): number;
  random(): number;
  uuid(): string;
  /** A secret's value is not stored: replay gives a placeholder. */
  env(key: string): string | undefined;
  note(text: string): void;
}

export type HarnessFunction<T extends Tools, Result, Model = AnyModel, Input = unknown> = (
  ctx: Context<T, Model, Input>,
) => Result;

declare const TYPES: unique symbol;

/** Only for the compiler. It lets a harness or an agent run with any preset, and carries its types there. */
export interface Typed<Result, Input> {
  readonly [TYPES]: { result: Result; input: Input };
}

export type Harness<T extends Tools, Result, Input = unknown> = HarnessFunction<T, Result, AnyModel, Input> &
  Typed<Result, Input> & { readonly declaredTools?: T };

export interface Agent<T extends Tools, Result, Input = unknown> extends Typed<Result, Input> {
  readonly tools: T;
  readonly harness: HarnessFunction<T, Result, AnyModel, Input>;
}

/** A defined harness or agent, or a function written in place, which then gets the preset's own types. */
export type Runnable<T extends Tools, Model, Result, Input = unknown> =
  Typed<Result, Input> | HarnessFunction<T, Result, Model, Input>;

export function defineTools<T extends Tools>(tools: T): T {
  const next = "Write them as in defineTools({ findOrder: async (args) => ... }).";
  assertConfig(typeof tools === "object" && tools !== null, "Tools must be an object of functions.", next);
  const wrong = Object.keys(tools).find((name) => typeof tools[name] !== "function");
  assertConfig(wrong === undefined, `The tool "${wrong}" is not a function.`, next);
  return tools;
}

/** `tools` gives `ctx.tools` its types. What runs is what you pass to `defineAgent` or to the preset. */
export function defineHarness<Result, Input = unknown>(
  harness: HarnessFunction<Record<never, never>, Result, AnyModel, Input>,
): Harness<Record<never, never>, Result, Input>;
export function defineHarness<T extends Tools, Result, Input = unknown>(
  tools: T,
  harness: HarnessFunction<T, Result, AnyModel, Input>,
): Harness<T, Result, Input>;
export function defineHarness(...args: unknown[]): unknown {
  const harness = checkHarness(args.at(-1));
  const declaredTools = args.length > 1 ? defineTools(args[0] as Tools) : undefined;
  return Object.assign((ctx: Context) => harness(ctx), { declaredTools });
}

export function defineAgent<T extends Tools, Result, Input = unknown>(agent: {
  tools: T;
  harness: HarnessFunction<NoInfer<T>, Result, AnyModel, Input>;
}): Agent<T, Result, Input> {
  const checked = { tools: defineTools(agent.tools ?? {}), harness: checkHarness(agent.harness) };
  return checked as unknown as Agent<T, Result, Input>;
}

export function checkHarness(harness: unknown): HarnessFunction<Tools, unknown> {
  const next = "Pass async (ctx) => ..., or what defineAgent returned.";
  assertConfig(typeof harness === "function", "A harness must be a function.", next);
  return harness as HarnessFunction<Tools, unknown>;
}
