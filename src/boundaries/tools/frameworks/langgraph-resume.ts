/** A tool in a LangGraph graph may call `interrupt`, which gives it what the graph was resumed with. */
import { asObject, isObject } from "../../../base/json.js";
import { currentPort } from "../../../engine/port.js";
import type { AnyFunction, Exports } from "../../boundary.js";

let interrupt: AnyFunction | undefined;

export function learnInterrupt(exports: Exports): void {
  if (typeof exports.interrupt === "function") interrupt ??= exports.interrupt as AnyFunction;
}

/** Nothing unless the tool that got `config` is in a graph that was resumed. */
export function resumeOf(config: unknown) {
  const scratchpad = asObject(asObject(asObject(config).configurable).__pregel_scratchpad);
  const { resume = [], nullResume } = scratchpad;
  const $resume = [resume, nullResume === undefined ? [] : [nullResume]].flat();
  const port = currentPort();
  if ($resume.length === 0 || !port?.hasFullCapture) return undefined;
  return {
    /** The answers decide the tool's result as much as its arguments do. */
    addTo: (input: unknown) => (isObject(input) ? { ...input, $resume } : { input, $resume }),
    /** Takes the answers that a served tool took when it was recorded, since the graph saves that they were taken. */
    catchUp(): void {
      const taken = () => Math.min(Number(scratchpad.interruptCounter) + 1, $resume.length);
      const recorded = Math.min(Number(port.fact("langgraph answers taken", String(taken()))), $resume.length);
      for (let count = taken(); count < recorded; count++) interrupt?.();
    },
  };
}
