/** Tells the commands that an agent runs for itself, such as `git status` or `ps`, from those that do the model's work. */
import { addTo } from "../base/groups.js";
import { type Message, textOf, toolCallsOf } from "../providers/messages.js";
import { readProcessStep } from "../session/process-step.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { readResponse } from "../session/step-content.js";
import { changesAt } from "./changed-files.js";
import { stepsInside } from "./nesting.js";
import { perSession } from "./per-session.js";

/** An agent may ask a model something else, such as a title for the chat, before it acts on an answer. */
const ANSWERS_IN_FORCE = 3;

/** Whether it is a command that no model's answer asked for, and that changed no file and made no call of its own. */
export function isHousekeeping(session: Session, step: Step): boolean {
  return step.kind === "process" && housekeepingOf(session).has(step);
}

const housekeepingOf = perSession((session) => {
  const calls: Step[] = [];
  const byCallsBefore = new Map<number, Step[]>();
  for (const step of stepsInside(session, undefined)) {
    if (step.kind === "model") calls.push(step);
    if (step.kind === "process") addTo(byCallsBefore, calls.length, step);
  }
  const unasked = [...byCallsBefore].flatMap(([count, commands]) => {
    const inForce = calls.slice(Math.max(0, count - ANSWERS_IN_FORCE), count);
    const answers = inForce.flatMap((call) => readResponse(call)?.messages[0] ?? []);
    return notAskedFor(commands, answers);
  });
  const isIdle = (step: Step) =>
    !step.forkPoint && !step.problem && changesAt(session, step).length + stepsInside(session, step).length === 0;
  // With no model to ask for them, the commands are the program's whole work.
  return new Set(session.steps.some(({ kind }) => kind === "model") ? unasked.filter(isIdle) : []);
});

/** A tool such as `run_tests()` names no command, so when none is named, any of them may be the tool's. */
function notAskedFor(commands: Step[], answers: Message[]): Step[] {
  const said = answers.flatMap((answer) => [
    textOf(answer),
    ...stringsIn(toolCallsOf(answer).map((call) => call.arguments)),
  ]);
  // A single character is in most commands by chance.
  const texts = said.map(unquoted).filter((text) => text.length > 1);
  const unnamed = commands.filter((step) => {
    const line = unquoted(readProcessStep(step)?.line ?? "");
    return !texts.some((text) => line.includes(text) || text.includes(line));
  });
  const last = answers.at(-1);
  return unnamed.length === commands.length && last && toolCallsOf(last).length > 0 ? [] : unnamed;
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** Agents quote a command again when they wrap it in a script of their own. */
function unquoted(text: string): string {
  return text.replace(/["'\\]/g, "").trim();
}
