import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import type { Exit } from "../../session/facts.js";
import { LINEAGE_VARIABLE } from "../preload/identity.js";
import { CHANNEL_VARIABLE, type Channel, type Plan, PRELOAD_FLAG, reportsOf } from "./channel.js";
import { killTree, livePids, relaySignals, relayUnacknowledged, signalAll } from "./signals.js";

const POLL_MS = 25;
/** How long processes may go on after the command itself has ended. `npm` leaves before its script has cleaned up. */
const STRAGGLER_MS = 5000;

export interface Launch {
  command: readonly string[];
  /** Default: ours. */
  env?: NodeJS.ProcessEnv;
  /** A real path, where the run begins. Default: ours. */
  cwd?: string;
  /** Default: ours. */
  stdin?: "ignore";
  /** Where the agent's stdout goes. Default: ours. */
  stdout?: "stdout" | "stderr" | "capture";
  /** Kills the command and every process under it, at once. */
  stop?: AbortSignal;
}

export interface CommandResult {
  exit: Exit;
  /** The agent's stdout, if it was captured. */
  output: string;
  /** Whether a signal reached the launcher. */
  interrupted: boolean;
}

/** Runs the agent's command. With a plan, every Node process under it gets the preload, and is waited for. */
export async function runCommand(launch: Launch, plan: Plan | undefined, channel: Channel): Promise<CommandResult> {
  if (plan) channel.writePlan({ ...plan, root: launch.cwd ?? plan.root });
  const [program = "", ...args] = launch.command;
  const stdout = ({ stdout: "inherit", stderr: 2, capture: "pipe" } as const)[launch.stdout ?? "stdout"];
  const child = spawn(program, args, {
    env: plan ? environment(launch, plan, channel) : launch.env,
    cwd: launch.cwd,
    stdio: [launch.stdin ?? "inherit", stdout, "inherit"],
  });
  const output = child.stdout?.toArray();
  const relay = plan ? relaySignals(child, channel) : relayUnacknowledged(child);
  const kill = () => killTree(child);
  launch.stop?.addEventListener("abort", kill);
  // Drift in one process stops them all: a shell or a parent would otherwise carry on as if nothing had happened.
  const stopOnDrift = () => {
    if (reportsOf(channel.reports(), "drift").length > 0) signalAll(child, channel, "SIGKILL");
  };
  const watch = plan?.replay ? setInterval(stopOnDrift, POLL_MS * 4) : undefined;

  try {
    const [code, signal] = await once(child, "exit").catch((error) => Promise.reject(cannotRun(program, error)));
    stopOnDrift();
    const [refusal] = reportsOf(channel.reports(), "refused");
    if (refusal) throw new RewindError("BAD_INPUT", refusal.message);
    if (relay.received()) relay.passToStragglers();
    for (let waited = 0; waited < STRAGGLER_MS && livePids(channel).length > 0; waited += POLL_MS) await sleep(POLL_MS);
    return {
      exit: { code, signal },
      output: Buffer.concat((await output) ?? []).toString(),
      interrupted: relay.received(),
    };
  } finally {
    clearInterval(watch);
    launch.stop?.removeEventListener("abort", kill);
    relay.stop();
  }
}

export function environment(
  { env = process.env }: Pick<Launch, "env">,
  plan: Plan,
  channel: Channel,
): NodeJS.ProcessEnv {
  return {
    ...env,
    // First, so that `fetch` is wrapped before another preload can make a client.
    NODE_OPTIONS: `${PRELOAD_FLAG} ${env.NODE_OPTIONS ?? ""}`.trim(),
    REWIND_MODE: plan.replay ? "replay" : "record",
    REWIND_SESSION: plan.replay?.session ?? plan.record?.session,
    [CHANNEL_VARIABLE]: channel.folder,
    [LINEAGE_VARIABLE]: "",
  };
}

function cannotRun(program: string, cause: unknown): RewindError {
  const why = systemCodeOf(cause) === "ENOENT" ? "there is no such command" : messageOf(cause);
  return new RewindError("BAD_INPUT", `Cannot run ${JSON.stringify(program)}: ${why}.`, {
    next: "Give the command that starts the agent after --, unquoted, as in: -- node agent.mjs",
    cause,
  });
}
