/** The input fields by which a user adds redaction rules to an operation. */
import * as z from "zod";
import { checkRules, mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import type { OperationContext } from "./operation.js";

const names = z.array(z.string()).optional();
export const redactionInput = z.object({ redact: names, redactKey: names, redactEnv: names });
type RedactionInput = z.infer<typeof redactionInput>;

/** Throws BAD_INPUT for a rule that cannot be used or stored. */
export function redactionRules({ redact, redactKey, redactEnv }: RedactionInput): RedactionRules {
  const rules = mergeRules({ patterns: redact, keys: redactKey, env: redactEnv });
  checkRules(rules);
  return rules;
}

/** The rules for scanning a stored session. It warns of an unset variable, whose value would stay in the output. */
export function scanRules(input: RedactionInput, { env, onEvent }: OperationContext): RedactionRules {
  const rules = redactionRules(input);
  for (const name of rules.env.filter((name) => !env[name])) {
    onEvent({ type: "warning", message: `${name} is not set, so its value cannot be looked for.` });
  }
  return rules;
}
