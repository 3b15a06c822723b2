import * as z from "zod";
import { assertInput } from "../base/assertions.js";
import { APIS } from "../providers/registry.js";
import { recordSession } from "../runners/run-session.js";
import { exitCodeOf } from "../runners/runner.js";
import { readSession } from "../session/session.js";
import { shownCommand } from "./agent.js";
import { redactionInput, redactionRules } from "./inputs.js";
import { defineOperation } from "./operation.js";
import { withDetails } from "./rerun.js";

export { shownUrl, tracesUrl } from "../../exporters/otlp/traces-url.js";
export { newSessionId } from "../../exporters/stores/session-id.js";
export { outputWarnings } from "../session/output.js";

export const record = defineOperation({
  name: "record",
  summary: "Run an agent live and save a session",
  effects: "runs-agent",
  input: redactionInput.extend({
    id: z.string().optional(),
    plain: z.boolean().optional(),
    ignoreHost: z.array(z.string()).optional(),
    /** Leave the summary out of the result. Loading the prices for it takes longer than a short run. */
    brief: z.boolean().optional(),
  }),
  async run(input, context) {
    const { id: wanted, plain, brief } = input;
    const { store, runner, signal, onEvent } = context;
    assertInput(runner, "There is no agent to record.");
    const rules = redactionRules(input);
    const request = { store, id: wanted, plain, rules, signal, ignoreHosts: input.ignoreHost };
    const facts = { command: shownCommand(context, rules) };
    const { id, outcome, failures, ...saved } = await recordSession(runner, request, facts);

    for (const failure of failures) onEvent({ type: "warning", message: `The recording is incomplete: ${failure}` });
    const files = store.isRemote ? saved.files : await store.read(id);
    if (!files) onEvent({ type: "warning", message: `Session "${id}" is no longer in ${store.location}.` });
    const session = files && readSession(files, context.apis ?? APIS);
    const summary = session && !brief ? await (await import("../inspect/summary.js")).summarize(session) : undefined;
    return withDetails({ id, ...summary, exitCode: exitCodeOf(outcome.exit) }, { session, outcome });
  },
});
