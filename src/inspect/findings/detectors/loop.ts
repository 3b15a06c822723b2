/** The same calls with the same results, again and again within one task. */
import { groupBy } from "../../../base/groups.js";
import type { Session } from "../../../session/session.js";
import type { Step } from "../../../session/step.js";
import { commandOf, outputOf } from "../../command.js";
import { withSortedKeys } from "../../diff/content-text.js";
import { isHousekeeping } from "../../housekeeping.js";
import { causeOf } from "../error-text.js";
import type { Fault } from "../finding.js";
import { callsTools, type Task, tasksOf } from "../tasks.js";
import { type ToolUse, toolUses } from "../tool-uses.js";

const MIN_ROUNDS = 3;
/** For a repeat that may be the code's own retry, or a poll whose results the session does not hold. */
const MIN_DOUBTFUL_ROUNDS = 5;
const MAX_CYCLE = 8;
/** Times, durations and request ids, which differ between two results that say the same. */
const INCIDENTAL =
  /\d\d:\d\d:\d\d(\.\d+)?|\b1\d{12}\b|\b\d+(\.\d+)? ?ms\b|\b\d+\.\d+ ?s\b|\b(request|trace)[_ -]?id\W{1,6}[\w-]+/gi;

interface Action extends Omit<ToolUse, "meanwhile"> {
  /** Undefined when the arguments are not known. */
  call?: string;
  /** The model call that came last before it. */
  after?: Step;
}

export function loops(session: Session): Fault[] {
  const uses = groupBy(toolUses(session), ({ step }) => step);
  return tasksOf(session).flatMap((task) => loopsAmong(actionsOf(task, uses, session)));
}

function actionsOf({ steps, calls }: Task, uses: Map<Step, ToolUse[]>, session: Session): Action[] {
  // Commands stand for the tools of a model that asks for them in its text.
  const countsCommands = calls.length > 0 && !calls.some(callsTools);
  let after: Step | undefined;
  return steps.flatMap((step) => {
    if (step.kind === "model") after = step;
    const command = countsCommands && !isHousekeeping(session, step) && commandOf(step);
    const result = command && [command.ending, outputOf(command)];
    const made = command ? [{ name: step.name, arguments: command.line, result }] : (uses.get(step) ?? []);
    return made.map((use) => ({ ...use, step, after, call: canonical(use.arguments)?.concat(use.name) }));
  });
}

function outcomeOf({ error, result }: Action): string | undefined {
  return error === undefined ? canonical(result)?.replace(INCIDENTAL, "") : causeOf(error);
}

function loopsAmong(actions: Action[]): Fault[] {
  const faults: Fault[] = [];
  for (let start = 0; start < actions.length; start++) {
    for (let size = 1; size <= MAX_CYCLE; size++) {
      let end = start + size;
      while (repeats(actions[end], actions[end - size])) end++;
      const rounds = Math.floor((end - start) / size);
      if (rounds < MIN_ROUNDS) continue;
      const repeated = actions.slice(start, end);
      const cycle = repeated.slice(0, size);
      const isChosen = new Set(repeated.flatMap(({ after }) => after ?? [])).size >= MIN_ROUNDS;
      const isSure = isChosen && cycle.every((action) => outcomeOf(action) !== undefined);
      // A poll ends when the same call at last gives something else.
      const next = actions[end];
      const wasPoll = next?.call !== undefined && next.call === actions[end - size]?.call;
      if (!wasPoll && (isSure || rounds >= MIN_DOUBTFUL_ROUNDS)) faults.push(faultOf(cycle, rounds));
      start = end - size;
      break;
    }
  }
  return faults;
}

/** A call with no result, such as the last before a limit on steps, may have had any. */
function repeats(action: Action | undefined, earlier: Action | undefined): boolean {
  if (action?.call === undefined || action.call !== earlier?.call) return false;
  return [undefined, outcomeOf(earlier)].includes(outcomeOf(action));
}

function faultOf(cycle: Action[], rounds: number): Fault {
  const names = cycle.map(({ name }) => name);
  return {
    title: `${names.join(", then ")}${names.length > 1 ? "," : ""} ${rounds} times with the same arguments`,
    cause: [...new Set(names)].sort().join(),
    at: cycle[0]?.step,
  };
}

function canonical(value: unknown): string | undefined {
  return JSON.stringify(withSortedKeys(value));
}
