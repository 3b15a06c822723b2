import * as z from "zod";
import { counted } from "../base/quantities.js";
import { importFiles } from "../catalog/received/importing.js";
import { type SessionSummary, summarize } from "../inspect/summary.js";
import { problemMessages, type Session } from "../session/session.js";
import { redactionInput, redactionRules } from "./inputs.js";
import { defineOperation } from "./operation.js";

const MAX_PROBLEMS_SHOWN = 3;

/** The result lists the sessions that hold the files' spans, newest first. */
export const importSessions = defineOperation({
  name: "import",
  summary: "Make sessions of trace and log files",
  effects: "writes",
  input: redactionInput.extend({ files: z.array(z.string()), id: z.string().optional() }),
  async run({ files, id, ...redaction }, { store, env, onEvent }) {
    const warn = (message: string) => onEvent({ type: "warning", message });
    const summaries: SessionSummary[] = [];
    for await (const session of importFiles(files, store, { id, rules: redactionRules(redaction), env, warn })) {
      for (const gap of gapsOf(session)) warn(`Session "${session.id}": ${gap}`);
      summaries.unshift(await summarize(session));
    }
    return summaries;
  },
});

function gapsOf(session: Session): string[] {
  const { spans, steps } = session;
  const problems = problemMessages(session);
  const dropped = (["attributes", "events", "links"] as const).flatMap((what) => {
    const count = spans.reduce((sum, span) => sum + (span.dropped?.[what] ?? 0), 0);
    return count > 0 ? [counted(count, what.slice(0, -1))] : [];
  });
  const unshown = problems.length - MAX_PROBLEMS_SHOWN;
  return [
    ...(steps.length === 0 ? ["None of its spans is a model or tool call that we know."] : []),
    ...(dropped.length > 0 ? [`Span limits dropped ${dropped.join(" and ")} before it was exported.`] : []),
    ...problems.slice(0, MAX_PROBLEMS_SHOWN),
    ...(unshown > 0 ? [`It has ${counted(unshown, "more problem")}, which doctor lists.`] : []),
  ];
}
