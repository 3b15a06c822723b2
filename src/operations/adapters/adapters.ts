import { assertConfig } from "../../base/assertions.js";
import { isObject } from "../../base/json.js";
import { STEP_KINDS, type StepKind } from "../../session/step-kinds.js";

/** A recorded step, as an adapter sees it: a frozen copy of its own. */
export interface AdapterEvent {
  readonly step: number;
  readonly kind: StepKind;
  readonly name: string;
  readonly site: string | null;
  readonly input: unknown;
  /** The call's arguments, to spread into a function: `[input]`, unless a wrapped tool took none or several. */
  readonly args: readonly unknown[];
  /** What the call gave or, when `threw` is set, what it threw. */
  readonly output: unknown;
  readonly threw: boolean;
}

/** Written as a method, so that an adapter may declare the type of input that it expects. */
export type Adapter = { adapt(input: unknown, event: AdapterEvent): unknown }["adapt"];

export type Adapters = Partial<Record<StepKind, Adapter>>;

/** An adapter for every kind, which does what was recorded. Spread it, and override the kinds to be checked. */
export function recordedOutputAdapters(): Record<StepKind, Adapter> {
  const asRecorded: Adapter = (_input, { output, threw }) => {
    if (threw) throw output;
    return output;
  };
  return Object.fromEntries(STEP_KINDS.map((kind) => [kind, asRecorded])) as Record<StepKind, Adapter>;
}

export function checkAdapters(adapters: unknown): asserts adapters is Adapters {
  const next = "Give a function for each step kind, as in { tool: (input, event) => output }.";
  assertConfig(isObject(adapters), "The adapters are not an object.", next);
  const wrong = STEP_KINDS.find((kind) => adapters[kind] !== undefined && typeof adapters[kind] !== "function");
  assertConfig(!wrong, `The ${wrong} adapter is not a function.`, next);
}
