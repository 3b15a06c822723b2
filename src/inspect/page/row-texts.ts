/** The text of each row of a session: one line of it to show, and all that is new in it to search. */

import { stepAbridger } from "../../session/abridged-steps.js";
import { requestSummarizer } from "../../session/request-summaries.js";
import type { Session } from "../../session/session.js";
import { describeCall, type Step } from "../../session/step.js";
import { stepValues } from "../../session/step-values.js";
import { turnsOf } from "../../session/turns.js";
import { changedFiles } from "../changed-files.js";
import { fieldsOf } from "../diff/fields.js";
import { searchableText, timelineGroup } from "../group-detail.js";
import { type Group, isGroup } from "../groups.js";
import { perSession } from "../per-session.js";
import { previewText } from "../preview.js";
import { runTree } from "../run-tree.js";
import { mapInSlices } from "../slices.js";
import { timelineStep } from "../timeline.js";
import type { RowText } from "./find-text.js";
import { frameOf } from "./frames.js";
import { remainsOf } from "./lost-text.js";
import { statementOf } from "./query-rows.js";
import { spanKeys } from "./session-view.js";

/** By span. */
export async function previewsOf(items: (Step | Group)[], session: Session): Promise<Record<string, string>> {
  const summaryOf = requestSummarizer();
  const joined = (...sides: (string | null)[]) => sides.filter(Boolean).join(" → ");
  async function previewOf(item: Step | Group): Promise<string> {
    if (isGroup(item)) {
      const { error, inputPreview, preview } = timelineGroup(item);
      return error ?? joined(inputPreview, preview);
    }
    const { error, problem, inputPreview, preview, command } = await timelineStep(item, session, summaryOf(item));
    const special = frameOf(item)?.text ?? remainsOf(item)?.response;
    if (error !== null || special !== undefined) return error ?? previewText(special ?? "");
    const values = item.kind === "db" && stepValues(item);
    const asked = values ? previewText(statementOf(values.input)) : inputPreview;
    const input = item.kind === "model" ? null : command ? command.ending : asked;
    return joined(input, preview) || (problem ?? "");
  }
  const { keyOf } = spanKeys(session);
  return Object.fromEntries(await mapInSlices(items, async (item) => [keyOf(item), await previewOf(item)]));
}

/** Agents resend their history, which counts only once. What a turn was given and gave back counts for its first step. */
export const rowTexts = perSession(async (session: Session): Promise<RowText[]> => {
  const { keyOf } = spanKeys(session);
  const turns = turnsOf(session).map(({ number, track: { facts, steps } }) => {
    return { turn: number, step: steps[0], text: [facts.input, facts.answer, facts.thrown].join("\n") };
  });
  const ofTurn = new Map(turns.map(({ step, text }) => [step, text]));
  const seen = new Set<string>();
  const abridge = stepAbridger();
  const ofSteps = await mapInSlices(session.steps, (step) => {
    const fresh = fieldsOf(abridge(step)).filter(({ group, text }) => group !== "context" || !seen.has(text));
    for (const { text } of fresh) seen.add(text);
    const files = changedFiles(session, step).flatMap(({ path, diff }) => [path, diff]);
    const texts = [...fresh.map(({ text }) => text), remainsOf(step)?.response, ...files, ofTurn.get(step)];
    return { span: keyOf(step), text: [...texts.filter(Boolean), describeCall(step)].join("\n") };
  });
  const ofGroups = runTree(session).groups.map((group) => ({ span: keyOf(group), text: searchableText(group) }));
  return [...ofSteps, ...ofGroups, ...turns.filter(({ step }) => !step)];
});
