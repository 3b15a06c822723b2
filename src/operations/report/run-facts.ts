/** What a reader of a report wants to know first: what went wrong, and what the model was told. */
import { errorsOf } from "../../inspect/diagnosis.js";
import { detect } from "../../inspect/findings/detect.js";
import { toolUses } from "../../inspect/findings/tool-uses.js";
import { previewText } from "../../inspect/preview.js";
import type { RowId } from "../../inspect/row-id.js";
import { describeEnding, exitedBadly, outlineOf } from "../../inspect/summary.js";
import { systemTextOf, textBlocksOf } from "../../providers/messages.js";
import { requestSummarizer } from "../../session/request-summaries.js";
import type { Session } from "../../session/session.js";
import { turnsOf } from "../../session/turns.js";

const MAX_PROMPTS = 10;

export interface SystemPrompt {
  /** The first step that sent it, and how many did. */
  step: number;
  calls: number;
  /** Null past the first few prompts. */
  text: string | null;
}

/** Each failed step and group, each error that a tool gave as its result, the other findings, and a bad ending. */
export function whatWentWrong(session: Session): { step: RowId | null; message: string }[] {
  const errors = errorsOf(session).map(({ id, kind, name, error }) => ({
    step: id,
    message: `${kind} ${name}: ${error}`,
  }));
  const failed = new Set(errors.map(({ step }) => step));
  const told = toolUses(session).flatMap(({ step: { step }, name, error }) =>
    error === undefined || failed.has(step) ? [] : { step, message: `tool ${name}: ${previewText(error)}` },
  );
  const threw = turnsOf(session).flatMap(({ number, track: { facts } }) =>
    facts.thrown === undefined ? [] : `Turn ${number} threw: ${facts.thrown}`,
  );
  const outline = outlineOf(session);
  const { exit, state, stopped, thrown } = outline;
  const ending = [
    ...threw,
    threw.length === 0 && thrown !== null && `The agent threw: ${thrown}`,
    exit && exitedBadly(outline) && thrown === null && describeEnding(exit),
    state === "killed" && exit === null && "The run was killed.",
    stopped,
  ].flatMap((message) => (message ? { step: null, message } : []));
  // An error is listed above already, each time that it happened.
  const isListed = (kind: string, step: RowId | null) =>
    kind === "tool-error" || (kind.endsWith("-error") && (failed.has(step ?? "") || ending.length > 0));
  const found = detect(session).flatMap(({ kind, step, title }) =>
    isListed(kind, step) ? [] : { step, message: title },
  );
  return [...errors, ...told, ...found, ...ending];
}

/** Prompts that differ only in their digits, as with a clock in them, count as one. */
export function systemPromptsOf({ steps }: Session): SystemPrompt[] {
  const summaryOf = requestSummarizer();
  const prompts = new Map<string, SystemPrompt>();
  for (const step of steps.filter(({ kind }) => kind === "model")) {
    const request = summaryOf(step)?.abridged ?? step.modelRequest();
    const key = systemTextOf(request?.messages ?? []).replace(/\d+/g, "0");
    if (key === "") continue;
    const whole = () =>
      step
        .modelRequest()
        ?.messages.filter(({ role }) => role === "system")
        .flatMap(textBlocksOf)
        .join("\n\n");
    const prompt = prompts.get(key) ?? {
      step: step.step,
      calls: 0,
      text: (prompts.size < MAX_PROMPTS && whole()) || null,
    };
    prompt.calls++;
    prompts.set(key, prompt);
  }
  return [...prompts.values()];
}
