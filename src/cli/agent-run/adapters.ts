import fs from "node:fs";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { asObject, type JsonObject } from "../../base/json.js";
import { type Adapters, checkAdapters } from "../../operations/adapters/adapters.js";
import {
  type AdapterReplay,
  type AdapterReplayOptions,
  replaySessionWithAdapters,
} from "../../operations/adapters/replay-with-adapters.js";
import { refuseUnsound } from "../../operations/adapters/sound-session.js";
import { importGuest } from "../../runners/user-module.js";
import type { Session } from "../../session/session.js";
import { STEP_KINDS } from "../../session/step-kinds.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { renderAdapterReplay } from "../views/adapter-replay.js";

const NEXT = "Give a module such as: export default { tool: (input, event) => output }";

/** `replay --adapters`. Returns the exit code. */
export async function replayAdapters(
  cli: Cli,
  session: Session,
  module: string,
  options: AdapterReplayOptions,
): Promise<number> {
  if (cli.agentCommand.length > 0) {
    throw new RewindError("BAD_INPUT", "--adapters runs no agent.", { next: 'Leave out the command after "--".' });
  }
  const result = await runAdapters(cli, session, module, options);
  cli.printResult(result, () => renderAdapterReplay(result, cli.out));
  return result.divergence ? ExitCode.drift : ExitCode.fine;
}

export function runAdapters(
  cli: Cli,
  session: Session,
  module: string,
  options: AdapterReplayOptions,
): Promise<AdapterReplay> {
  // Before the module is loaded, since loading it may already have effects.
  refuseUnsound(session);
  return asGuest(cli, async () => {
    const { adapters, serializers } = await loadAdapters(module, new Redactor(session.facts.rules));
    return replaySessionWithAdapters(session, adapters, { ...options, serializers });
  });
}

/** The user's code must neither print into our JSON, nor end the process in a way that looks like a match. */
async function asGuest<T>(cli: Cli, work: () => Promise<T>): Promise<T> {
  const { write } = process.stdout;
  const onExit = () => {
    cli.err.print(`${cli.err.paint("red", "error:")} An adapter ended the process, or never gave its output.`);
    process.exitCode = ExitCode.badInput;
  };
  process.once("exit", onExit);
  if (cli.json) process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return await work();
  } finally {
    process.stdout.write = write;
    process.off("exit", onExit);
  }
}

async function loadAdapters(
  module: string,
  redactor: Redactor,
): Promise<{ adapters: Adapters } & Pick<AdapterReplayOptions, "serializers">> {
  const [, file = module, name] = fs.existsSync(module) ? [] : (/^(.+)#([^#/\\]+)$/.exec(module) ?? []);
  const exported = await importFile(file, redactor);
  const hasKinds = STEP_KINDS.some((kind) => kind in exported);
  // A CommonJS module's exports all sit under `default`.
  const named = (key: string) => exported[key] ?? asObject(exported.default)[key];
  const adapters = name ? named(name) : (named("adapters") ?? exported.default ?? (hasKinds ? exported : undefined));
  if (adapters === undefined) {
    throw new RewindError("BAD_INPUT", `${file} exports no ${name ? `"${name}"` : "adapters"}.`, { next: NEXT });
  }
  checkAdapters(adapters);
  const serializers = named("serializers");
  return { adapters, serializers: Array.isArray(serializers) ? serializers : undefined };
}

async function importFile(file: string, redactor: Redactor): Promise<JsonObject> {
  if (!fs.existsSync(file)) throw new RewindError("BAD_INPUT", `There is no file ${file}.`, { next: NEXT });
  try {
    return await importGuest(file);
  } catch (cause) {
    redactor.refreshEnv();
    throw new RewindError("BAD_INPUT", `Cannot load ${file}: ${redactor.text(messageOf(cause))}`, {
      next: NEXT,
      cause,
    });
  }
}
