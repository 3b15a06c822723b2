import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import type { Ending } from "../runner.js";
import type { Channel } from "./channel.js";
import { livePids } from "./process-tree.js";
import { killTree, relaySignals } from "./signals.js";

const POLL_MS = 25;
/** How long processes may go on after the command itself has ended. `npm` leaves before its script has cleaned up. */
const STRAGGLER_MS = 5000;
/** How long to wait for the pipes to close, since a process that outlives the run may hold them. */
const LAST_OUTPUT_MS = 500;

export interface Launch {
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  /** A real path, where the run begins. Default: ours. */
  cwd?: string;
  /** Default: ours. */
  stdin?: "ignore";
  /** Where the agent's stdout goes. Default: ours. */
  stdout?: "stdout" | "stderr" | "capture";
  /** Is given what the agent prints. Neither of our own streams is then the agent's. */
  onOutput?(stream: "stdout" | "stderr", text: string): void;
}

/**
 * Runs the agent's command to its end. `stop` kills it, and every process under it. `channel` is given when its
 * processes have the preload, and so report their signals, their drift and their end. `orphans` is given when the run is
 * answered from a session. It finds the processes that may not outlive the run, besides those that report.
 */
export async function runCommand(
  launch: Launch,
  stop?: AbortSignal,
  channel?: Channel,
  orphans?: () => number[],
): Promise<Ending> {
  // On Windows, npm and npx are batch files, which only a shell can start.
  const start = process.platform === "win32" ? (await import("cross-spawn")).default : spawn;
  stop?.throwIfAborted();
  const [program = "", ...args] = launch.command;
  const stdout = ({ stdout: "inherit", stderr: 2, capture: "pipe" } as const)[launch.stdout ?? "stdout"];
  const { env, cwd, stdin = "inherit", onOutput } = launch;
  const stdio: StdioOptions = onOutput ? [stdin, "pipe", "pipe"] : [stdin, stdout, "inherit"];
  const child = start(program, args, { env, cwd, stdio });
  const endOutput = readOutput(child, launch);
  const relay = relaySignals(child, channel);
  const reporting = () => (channel ? livePids(channel) : []);
  const killAll = () => killTree(child, [...reporting(), ...(orphans?.() ?? [])]);
  stop?.addEventListener("abort", killAll);
  // What stops one process stops them all, since a shell or a parent would carry on as if nothing had happened.
  const watch = orphans && setInterval(() => channel?.mustStop && killAll(), POLL_MS * 4);
  try {
    const [code, signal] = await once(child, "exit").catch((error) => Promise.reject(cannotRun(program, error)));
    const [refusal] = channel?.reportsOf("refused") ?? [];
    if (refusal) throw new RewindError("BAD_INPUT", refusal.message);
    relay.passToStragglers();
    // Python's engine ends after it, and may take long to look through a large project.
    const isEnding = () => channel?.reportsOf("ending").some(({ pid }) => reporting().includes(pid));
    for (let ms = 0; (ms < STRAGGLER_MS || isEnding()) && reporting().length > 0; ms += POLL_MS) await sleep(POLL_MS);
    if (orphans) killAll();
    return {
      exit: { code, signal },
      result: await endOutput(),
      interrupted: relay.received() || stop?.aborted === true,
    };
  } finally {
    clearInterval(watch);
    stop?.removeEventListener("abort", killAll);
    relay.stop();
  }
}

/** Reads the child's pipes. The function that it returns waits for their end, and gives stdout if that is captured. */
function readOutput(child: ChildProcess, { stdout, onOutput }: Launch): () => Promise<string | undefined> {
  let captured = stdout === "capture" ? "" : undefined;
  const closed = new Promise((resolve) => child.once("close", resolve));
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text: string) => {
      if (name === "stdout" && captured !== undefined) captured += text;
      onOutput?.(name, text);
    });
  }
  return async () => {
    await (onOutput ? Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]) : closed);
    child.stdout?.destroy();
    child.stderr?.destroy();
    return captured;
  };
}

function cannotRun(program: string, cause: unknown): RewindError {
  const why = systemCodeOf(cause) === "ENOENT" ? "there is no such command" : messageOf(cause);
  return new RewindError("BAD_INPUT", `Cannot run ${JSON.stringify(program)}: ${why}.`, {
    next: "Give the command that starts the agent after --, unquoted, as in: -- node agent.mjs",
    cause,
  });
}
