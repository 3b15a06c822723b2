/** Runs a goal's commands in a workspace: that of a fork that has just ended, or one made from a stored session. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { outsideRuns } from "../engine/scope.js";
import { ForkWorkspace } from "../engine/workspace/fork-workspace.js";
import { redirectsGit } from "../engine/workspace/git.js";
import type { Workspace } from "../engine/workspace/make-workspace.js";
import { planOfSession, type SessionPlace } from "../engine/workspace/session-workspace.js";
import { Channel } from "../runners/command/channel.js";
import { killTree } from "../runners/command/signals.js";
import { replaceFolders } from "../session/roots.js";
import type { Session } from "../session/session.js";
import { UnknownGoalError } from "./goals.js";
import type { CommandResult, Trace } from "./trace.js";

const DEFAULT_GOAL_SECONDS = 600;
const MAX_OUTPUT_LENGTH = 8000;
/** More is kept until the end, so that a secret is not cut in two before it is hidden. */
const KEPT_LENGTH = 8 * MAX_OUTPUT_LENGTH;
/** A process that the command left running may hold its output open. */
const LAST_OUTPUT_MS = 200;

export interface CommandPlace extends SessionPlace {
  signal?: AbortSignal;
}

type InWorkspace = Required<Pick<Trace, "runCommand">>;

/** Lends `work` the project as the session left it. It is made when a command first needs it, and then deleted. */
export async function withWorkspace<T>(
  session: Session,
  place: CommandPlace,
  work: (inWorkspace: InWorkspace) => Promise<T>,
): Promise<T> {
  let scratch: Channel | undefined;
  const runCommand: InWorkspace["runCommand"] = async (command, seconds) =>
    outsideRuns(() => {
      scratch ??= Channel.create();
      const { folder } = scratch;
      const workspace = new ForkWorkspace(folder);
      workspace.make(() => planOfSession(session, Infinity, folder, place));
      return runIn(workspace, session, place)(command, seconds);
    });
  try {
    return await work({ runCommand });
  } finally {
    outsideRuns(() => scratch?.close());
  }
}

/** Throws if the project cannot be had as it stood before this step. */
export function assertWorkspace(session: Session, step: number, place: SessionPlace): void {
  const scratch = Channel.create();
  try {
    const workspace = new ForkWorkspace(scratch.folder);
    workspace.make(() => planOfSession(session, step - 1, scratch.folder, place));
    if (workspace.problem) throw new UnknownGoalError(workspace.problem);
  } finally {
    scratch.close();
  }
}

/** `session` gives the rules by which the output is redacted. */
export function runIn(workspace: ForkWorkspace, session: Session, place: CommandPlace): InWorkspace["runCommand"] {
  return async (command, seconds = DEFAULT_GOAL_SECONDS) => {
    workspace.complete();
    const { made, problem } = workspace;
    if (!made || problem) throw new UnknownGoalError(problem ?? "");
    const { output, ...result } = await run(command, seconds, made, place);
    const shown = replaceFolders(
      output,
      made.copy.mounts.map(([real, copy]) => [copy, real]),
    );
    const redacted = new Redactor(session.facts.rules, place.env).text(shown);
    return { ...result, output: redacted.slice(-MAX_OUTPUT_LENGTH) };
  };
}

async function run(command: string, seconds: number, { folder, copy }: Workspace, place: CommandPlace) {
  const { signal } = place;
  // Under the variable of Node's own test runner, a nested `node --test` runs nothing and exits with 0.
  const kept = Object.entries(place.env ?? process.env).filter(
    ([name]) => !redirectsGit(name) && name !== "NODE_TEST_CONTEXT",
  );
  const env = Object.fromEntries(kept.map(([name, value = ""]) => [name, replaceFolders(value, copy.mounts)]));
  const child = spawn(command, {
    shell: true,
    cwd: folder,
    env: { ...env, PWD: folder },
    stdio: ["ignore", "pipe", "pipe"],
  });

  const result: CommandResult = { command, exitCode: null, timedOut: false, output: "" };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      result.output = (result.output + text).slice(-KEPT_LENGTH);
    });
  }
  const kill = () => killTree(child);
  const timeOut = () => {
    result.timedOut = true;
    kill();
  };
  const timer = setTimeout(timeOut, Math.min(seconds * 1000, 2 ** 31 - 1));
  signal?.addEventListener("abort", kill);
  try {
    const closed = new Promise((resolve) => child.on("close", resolve));
    const [exitCode, killedBy] = await once(child, "exit");
    await Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    if (signal?.aborted || killedBy === "SIGINT") throw new UnknownGoalError("It was interrupted.");
    return { ...result, exitCode };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", kill);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
