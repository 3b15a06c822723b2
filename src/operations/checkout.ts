import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { messageOf, RewindError } from "../base/errors.js";
import { writeCheckout } from "../engine/workspace/session-workspace.js";
import { selectStep } from "../inspect/select-step.js";
import { netChanges, readHistory, withCauses } from "../session/changes.js";
import { stepInput } from "./inputs.js";
import { openWithSelector } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const checkout = defineOperation({
  name: "checkout",
  summary: "Write the project's files as they stood after a step",
  effects: "writes",
  input: stepInput.extend({
    /** A folder that is empty, or does not exist yet. */
    out: z.string().min(1),
    /** The real project. Default: the working folder. */
    project: z.string().optional(),
  }),
  async run(input, context) {
    const { session, selector } = await openWithSelector(input.session, { ...context, refuseAltered: true });
    const isChosen = input.step !== undefined || input.site !== undefined;
    const step = isChosen ? selectStep(session, input, { selector }).step : session.steps.length - 1;

    const out = path.resolve(input.out);
    const created = emptyFolder(out);
    try {
      const place = { project: input.project, env: context.env };
      const { missing, warnings } = writeCheckout(session, step, fs.realpathSync(out), place);
      for (const message of [...warnings, ...missing]) context.onEvent({ type: "warning", message });
      const made = withCauses(session, readHistory(session)).filter(({ note }) => !note.given && !note.ignored);
      const changed = netChanges(made.filter((event) => event.step <= step)).map((change) => change.path);
      return { id: session.id, step: step < 0 ? null : step, path: out, changed, warnings, missing };
    } catch (error) {
      if (created) fs.rmSync(created, { recursive: true, force: true });
      throw error;
    }
  },
});

/** Gives the outermost folder that had to be made. */
function emptyFolder(out: string): string | undefined {
  try {
    const created = fs.mkdirSync(out, { recursive: true });
    if (fs.readdirSync(out).length === 0) return created;
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot write to ${out}: ${messageOf(cause)}`, { cause });
  }
  throw new RewindError("BAD_INPUT", `${out} is not empty, and a checkout overwrites nothing.`, {
    next: "Name a new folder.",
  });
}
