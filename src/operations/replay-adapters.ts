import * as z from "zod";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { assertInput } from "../base/assertions.js";
import { messageOf, RewindError } from "../base/errors.js";
import { asObject } from "../base/json.js";
import { importUserModule, parseExport } from "../runners/user-module.js";
import type { Session } from "../session/session.js";
import { STEP_KINDS } from "../session/step-kinds.js";
import { checkAdapters } from "./adapters/adapters.js";
import { checkSession, refuseIncomplete } from "./adapters/check-session.js";
import { openSelected } from "./open-session.js";
import { defineOperation } from "./operation.js";
import type { RerunContext } from "./rerun.js";

export const adaptersInput = z.object({
  session: z.string(),
  adapters: z.string().describe("A module of adapters, as MODULE or MODULE#EXPORT"),
  ignore: z.array(z.string()).optional(),
  ignorePattern: z.array(z.string()).optional(),
  showValues: z.boolean().optional(),
});
export type AdaptersInput = z.infer<typeof adaptersInput>;

export const replayAdapters = defineOperation({
  name: "replay-adapters",
  summary: "Feed a session's recorded inputs to a module's adapters, which run for real",
  effects: "runs-agent",
  input: adaptersInput,
  run: async (input, context) => runAdapters(await openSelected(input.session, context), input, context),
});

export async function runAdapters(session: Session, input: AdaptersInput, { env, rules }: RerunContext) {
  const { adapters: module, ignore: paths, ignorePattern: patterns, showValues } = input;
  // This comes first, because loading the module may already have effects.
  refuseIncomplete(session);
  const { adapters, serializers } = await loadAdapters(module, new Redactor(session.facts.rules, env));
  return checkSession(session, adapters, { ignore: { paths, patterns }, showValues, serializers, rules, env });
}

async function loadAdapters(module: string, redactor: Redactor) {
  const next = "Give a module such as: export default { tool: (input, event) => output }";
  const { file, name } = parseExport(module);
  const exported = await importUserModule(file).catch((cause) => {
    redactor.refreshEnv();
    throw new RewindError("BAD_INPUT", `Cannot load ${module}: ${redactor.text(messageOf(cause))}`, { next, cause });
  });
  // A CommonJS module's exports all sit under `default`.
  const named = (key: string) => exported[key] ?? asObject(exported.default)[key];
  const byKind = STEP_KINDS.some((kind) => kind in exported) ? exported : undefined;
  const adapters = module.endsWith(`#${name}`) ? named(name) : (named("adapters") ?? exported.default ?? byKind);
  assertInput(adapters !== undefined, `There are no adapters at ${module}.`, next);
  checkAdapters(adapters);
  const serializers = named("serializers");
  return { adapters, serializers: Array.isArray(serializers) ? serializers : undefined };
}
