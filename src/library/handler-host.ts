/** The program behind `--handler`: calls the user's function once for each recorded turn, and prints what it gives. */
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { messageOf } from "../base/errors.js";
import { tellUser } from "../base/tell-user.js";
import { CHANNEL_VARIABLE } from "../boundaries/children/variables.js";
import { Channel } from "../runners/command/channel.js";
import type { Work } from "../runners/function/function-runner.js";
import { piecesOf } from "../runners/function/streamed-results.js";
import { runHandlerTurns } from "../runners/preload/handler-turns.js";
import { runPlanOf } from "../runners/preload/process-run.js";
import type { Mode } from "../runners/runner.js";
import type { Session } from "../session/session.js";
import { bindHarness } from "./harness/context.js";
import { modelSource, presetOf } from "./presets/model-source.js";

const [file = "", name = "default"] = process.argv.slice(2);
const channel = new Channel(process.env[CHANNEL_VARIABLE] ?? "");

async function load(session: Session): Promise<Work> {
  const module = await import(pathToFileURL(file).href);
  // CommonJS exports that Node cannot list are still on the default export.
  const candidates = [module[name]?.default, module[name], module.default?.[name]];
  const handler = candidates.find((one) => typeof one === "function" || one?.harness);
  const names = Object.keys(module).join(", ") || "none";
  if (!handler) throw new Error(`it exports no function "${name}". Its exports are: ${names}`);
  if (!handler.harness && !("declaredTools" in handler)) return (_, input) => handler(input);

  const model = session.steps.find(({ kind }) => kind === "model");
  return bindHarness(handler, model && (await modelSource(presetOf(session), {})(false)));
}

/** A streamed result makes its calls while it is read, so it is read inside the turn. */
async function printable(result: unknown): Promise<string | undefined> {
  const pieces = piecesOf(result);
  if (!pieces && (typeof result !== "object" || result === null))
    return result === undefined ? undefined : String(result);
  if (!pieces) return jsonOf(result);
  const decoder = new TextDecoder();
  let joined = "";
  for await (const piece of pieces) {
    if (piece instanceof Uint8Array) joined += decoder.decode(piece, { stream: true });
    else joined += typeof piece === "string" ? piece : `${jsonOf(piece)}\n`;
  }
  return joined;
}

function jsonOf(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return inspect(value);
  }
}

const plan = runPlanOf(channel.readPlan());
const session = (plan.mode as Mode & { from: Session }).from;
const work = await load(session).catch((error) => {
  channel.post({ type: "refused", message: `Cannot load the handler ${file}: ${messageOf(error)}` });
  return process.exit(2);
});

let exitCode = 0;
const printResult: Work = async (scope, input) => {
  try {
    const output = await printable(await work(scope, input));
    if (output !== undefined) console.log(output);
  } catch (error) {
    exitCode = 1;
    tellUser(`the handler threw: ${error instanceof Error ? error.stack : messageOf(error)}`);
  }
};

await runHandlerTurns(plan, channel, printResult);
// The module may have opened a server or a pool, which nobody is going to close.
process.exit(exitCode);
