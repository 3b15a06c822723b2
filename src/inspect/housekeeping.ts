/** Tells the commands that an agent runs for itself, such as `git status` or `ps`, from those that do the model's work. */
import { groupBy } from "../base/groups.js";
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

interface Command {
  step: Step;
  line: string;
  /** The program and its first plain word, as in `git status`. */
  action: string;
  answers: Message[];
  /** The tools that the latest answer called. */
  tools: string[];
}

/** Whether it is a command that no model's answer asked for, and that changed no file and made no call of its own. */
export function isHousekeeping(session: Session, step: Step): boolean {
  return step.kind === "process" && housekeepingOf(session).has(step);
}

const housekeepingOf = perSession((session) => {
  // With no model to ask for them, the commands are the program's whole work.
  const commands = session.steps.some(({ kind }) => kind === "model") ? commandsOf(session) : [];
  // A tool such as `lint()` names no command. Its commands are those that never run without it.
  const ofNoTool = [...groupBy(commands, ({ action }) => action).values()].filter(
    (runs) => !runs[0]?.tools.some((tool) => runs.every(({ tools }) => tools.includes(tool))),
  );
  const isIdle = (step: Step) =>
    !step.forkPoint && !step.problem && changesAt(session, step).length + stepsInside(session, step).length === 0;
  return new Set(ofNoTool.flat().flatMap((one) => (!isNamed(one) && isIdle(one.step) ? one.step : [])));
});

/** Those inside a captured tool are left out: they are the tool's. */
function commandsOf(session: Session): Command[] {
  let answers: Message[] = [];
  return stepsInside(session, undefined).flatMap((step) => {
    const answer = step.kind === "model" && readResponse(step)?.messages[0];
    if (answer) answers = [answer, ...answers].slice(0, ANSWERS_IN_FORCE);
    if (step.kind !== "process") return [];
    const line = unquoted(readProcessStep(step)?.line ?? "");
    const [program, ...words] = line.split(/\s+/);
    const action = `${program} ${words.find((word) => /^[a-z][\w-]*$/.test(word)) ?? ""}`;
    return { step, line, action, answers, tools: answers[0] ? toolCallsOf(answers[0]).map(({ name }) => name) : [] };
  });
}

/** By an answer's text, by a tool's arguments, or by a tool's own name, as `run_tests` names `npm test`. */
function isNamed({ line, action, answers, tools }: Command): boolean {
  const said = answers.flatMap((answer) => [textOf(answer), toolCallsOf(answer).map((call) => call.arguments)]);
  // A single character is in most commands by chance.
  const texts = stringsIn(said).filter((text) => text.length > 1);
  const words = action.split(" ").filter((word) => word.length > 2);
  return (
    texts.some((text) => line.includes(text) || text.includes(line)) ||
    tools.some((tool) => words.some((word) => tool.toLowerCase().includes(word)))
  );
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [unquoted(value)];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** Agents quote a command again when they wrap it in a script of their own. */
function unquoted(text: string): string {
  return text.replace(/["'\\]/g, "").trim();
}
