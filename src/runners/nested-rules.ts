import type { RedactionRules } from "../../exporters/redaction/rules.js";
import { CHANNEL_VARIABLE } from "../boundaries/children/variables.js";
import { processScope } from "../engine/scope.js";
import { Channel } from "./command/channel.js";

/**
 * Adds the app's own redaction rules to the run that it is in, such as the one that `rewind-otel record` made of the
 * whole process. That run stores the calls, so it is the one that must hide what the app asked to have hidden.
 */
export function shareRules(rules: RedactionRules, run = processScope()?.run): void {
  if (!run?.redactor.addRules(rules)) return;
  run.recorder?.addFacts({ rules });
  const folder = process.env[CHANNEL_VARIABLE];
  if (folder && run === processScope()?.run) new Channel(folder).post({ type: "rules", rules });
}
