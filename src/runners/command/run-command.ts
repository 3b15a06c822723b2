import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import type { Ending } from "../runner.js";
import type { Channel } from "./channel.js";
import { killTree, livePids, relaySignals, signalAll } from "./signals.js";

const POLL_MS = 25;
/** How long processes may go on after the command itself has ended. `npm` leaves before its script has cleaned up. */
const STRAGGLER_MS = 5000;

export interface Launch {
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  /** A real path, where the run begins. Default: ours. */
  cwd?: string;
  /** Default: ours. */
  stdin?: "ignore";
  /** Where the agent's stdout goes. Default: ours. */
  stdout?: "stdout" | "stderr" | "capture";
}

/**
 * Runs the agent's command to its end. `stop` kills it, and every process under it. `channel` is given when its
 * processes have the preload, and so report their signals, their drift and their end.
 */
export async function runCommand(
  launch: Launch,
  stop?: AbortSignal,
  channel?: Channel,
  mayDrift = false,
): Promise<Ending> {
  stop?.throwIfAborted();
  const [program = "", ...args] = launch.command;
  const stdout = ({ stdout: "inherit", stderr: 2, capture: "pipe" } as const)[launch.stdout ?? "stdout"];
  const { env, cwd, stdin = "inherit" } = launch;
  const child = spawn(program, args, { env, cwd, stdio: [stdin, stdout, "inherit"] });
  const output = child.stdout?.toArray();
  const relay = relaySignals(child, channel);
  const kill = () => killTree(child);
  stop?.addEventListener("abort", kill);
  const watch = channel && mayDrift ? setInterval(stopOnDrift, POLL_MS * 4, child, channel) : undefined;
  try {
    const [code, signal] = await once(child, "exit").catch((error) => Promise.reject(cannotRun(program, error)));
    if (channel) {
      stopOnDrift(child, channel);
      const [refusal] = channel.reportsOf("refused");
      if (refusal) throw new RewindError("BAD_INPUT", refusal.message);
      relay.passToStragglers();
      for (let ms = 0; ms < STRAGGLER_MS && livePids(channel).length > 0; ms += POLL_MS) await sleep(POLL_MS);
    }
    return {
      exit: { code, signal },
      result: output && Buffer.concat(await output).toString(),
      interrupted: relay.received() || stop?.aborted === true,
    };
  } finally {
    clearInterval(watch);
    stop?.removeEventListener("abort", kill);
    relay.stop();
  }
}

/** Drift in one process stops them all: a shell or a parent would otherwise carry on as if nothing had happened. */
function stopOnDrift(child: ChildProcess, channel: Channel): void {
  if (channel.reportsOf("drift").length > 0) signalAll(child, channel, "SIGKILL");
}

function cannotRun(program: string, cause: unknown): RewindError {
  const why = systemCodeOf(cause) === "ENOENT" ? "there is no such command" : messageOf(cause);
  return new RewindError("BAD_INPUT", `Cannot run ${JSON.stringify(program)}: ${why}.`, {
    next: "Give the command that starts the agent after --, unquoted, as in: -- node agent.mjs",
    cause,
  });
}
