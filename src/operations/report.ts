import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { mergeRules } from "../../exporters/redaction/rules.js";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { messageOf, RewindError } from "../base/errors.js";
import { safeJson } from "../base/safe-text.js";
import type { Session } from "../session/session.js";
import { redactionInput, scanRules } from "./inputs.js";
import { openSelected } from "./open-session.js";
import { defineOperation } from "./operation.js";
import { adaptersInput, runAdapters } from "./replay-adapters.js";
import { reportedForks } from "./report/forks.js";
import { reportMarkdown } from "./report/markdown.js";
import { buildReport, REPORT_FORMAT, redactedCopy } from "./report/session-report.js";
import { staticPage } from "./report/static-page.js";

export const REPORT_FILES = ["report.json", "report.md", "index.html"] as const;

const input = adaptersInput
  .partial({ adapters: true })
  .extend({ ...redactionInput.shape, out: z.string().min(1, "it must name a folder"), force: z.boolean().optional() });

export const report = defineOperation({
  name: "report",
  summary: "Write a session up as JSON, Markdown and a page to share",
  effects: "runs-agent",
  input,
  async run({ out, force, adapters, ...options }, context) {
    const { store, env } = context;
    const needAdapters = `${option("showValues")}, ${option("ignore")} and ${option("ignorePattern")}`;
    const hasAdapterOption = options.showValues || options.ignore || options.ignorePattern;
    assertInput(adapters !== undefined || !hasAdapterOption, `${needAdapters} need ${option("adapters")}.`);
    const rules = scanRules(options, context);
    const withRules = { ...context, rules };
    const session = await openSelected(options.session, context);
    // The folder is checked before the adapters run, because they have real effects.
    const foreign = writing(out, () => prepareFolder(out)).join(" and ");
    const next = `Choose another folder, or add ${option("force")} to replace what is there.`;
    assertInput(force || !foreign, `${out} already holds ${foreign}, and no report of ours.`, next);
    const replay = adapters === undefined ? null : await runAdapters(session, { ...options, adapters }, withRules);

    const redact = (one: Session) => redactedCopy(one, mergeRules(session.facts.rules, rules), env);
    const redacted = redact(session);
    const reported = await reportedForks(redacted, store, redact);
    const result = await buildReport(session, redacted, reported, replay, store);
    const texts = {
      "report.json": `${safeJson(result)}\n`,
      "report.md": reportMarkdown(result),
      "index.html": await staticPage(redacted, reported.forks, reported.leftOut, store),
    };
    for (const name of REPORT_FILES) writing(out, () => fs.writeFileSync(path.join(out, name), texts[name]));
    return result;
  },
});

/** Makes the folder, and lists the files that would be replaced and are not an earlier report's, such as the user's own page. */
function prepareFolder(folder: string): string[] {
  fs.mkdirSync(folder, { recursive: true });
  const present = REPORT_FILES.filter((name) => fs.existsSync(path.join(folder, name)));
  const json = present.includes("report.json") ? fs.readFileSync(path.join(folder, "report.json"), "utf8") : "";
  return json.includes(`"${REPORT_FORMAT}"`) ? [] : present;
}

function writing<T>(folder: string, write: () => T): T {
  try {
    return write();
  } catch (cause) {
    const next = `Choose another folder with ${option("out")}.`;
    throw new RewindError("BAD_INPUT", `Cannot write the report to ${folder}: ${messageOf(cause)}`, { next, cause });
  }
}
