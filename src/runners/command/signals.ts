/** Signals to and from the agent's processes. */
import { type ChildProcess, spawnSync } from "node:child_process";
import fs from "node:fs";
import { isatty } from "node:tty";
import { ENDING_SIGNALS } from "../preload/lifetime.js";
import type { Channel } from "./channel.js";

/** How long the agent has to say that it got a signal by itself. */
const ACKNOWLEDGE_MS = 150;

/**
 * Keeps the launcher alive through a signal, so that it can seal, and sees that the agent gets the signal exactly once.
 * A terminal sends Ctrl-C to both of us and `kill` only to us, and the two look alike: so we pass on what the agent
 * does not report having got. An agent with no preload reports nothing. For it, the first SIGINT on a terminal is taken
 * for Ctrl-C, since a second one would interrupt its cleaning up.
 */
export function relaySignals(child: ChildProcess, channel?: Channel) {
  const acknowledged = () => channel?.reportsOf("signalled").length ?? 0;
  let last: NodeJS.Signals | undefined;
  let accounted = 0;
  let unanswered = false;
  let timer: NodeJS.Timeout | undefined;

  const settle = (signal: NodeJS.Signals) => {
    const count = acknowledged();
    if (count > accounted) {
      accounted = count;
      unanswered = false;
    } else if (unanswered && channel && livePids(channel).length > 0) {
      // Our listener in the agent turns a signal into an event, which a busy loop never gets to.
      signalAll(child, channel, "SIGKILL");
    } else {
      child.kill(signal);
      unanswered = true;
      timer = setTimeout(() => {
        unanswered = acknowledged() === accounted;
        accounted = acknowledged();
      }, ACKNOWLEDGE_MS);
    }
  };
  const onSignal = (signal: NodeJS.Signals) => {
    clearTimeout(timer);
    if (channel) timer = setTimeout(settle, ACKNOWLEDGE_MS, signal);
    else if (signal !== "SIGINT" || last || ![0, 1, 2].some(isatty)) child.kill(signal);
    last = signal;
  };

  for (const signal of ENDING_SIGNALS) process.on(signal, onSignal);
  return {
    received: () => last !== undefined,
    /** For when a shell between us and the agent died of the signal without passing it on. */
    passToStragglers() {
      if (channel && last && unanswered && acknowledged() === accounted) signalAll(child, channel, last);
    },
    stop() {
      clearTimeout(timer);
      for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
    },
  };
}

/** Parents go first, so that a shell does not carry on when its child dies. */
export function killTree(child: ChildProcess): void {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  const descendants = descendantsOf(child.pid);
  child.kill("SIGKILL");
  for (const pid of descendants) send(pid, "SIGKILL");
}

/** The agent's processes that have started and neither ended nor died. */
export function livePids(channel: Channel): number[] {
  const pids = new Set<number>();
  for (const report of channel.reports()) {
    if (report.type === "started") pids.add(report.pid);
    if (report.type === "ended") pids.delete(report.pid);
  }
  return [...pids].filter((pid) => send(pid, 0) && !isZombie(pid));
}

export function signalAll(child: ChildProcess, channel: Channel, signal: NodeJS.Signals): void {
  child.kill(signal);
  for (const pid of livePids(channel)) send(pid, signal);
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** In a container with no init, nobody reaps an orphan, and it still answers to signal 0. */
function isZombie(pid: number): boolean {
  return procStat(pid)[0] === "Z";
}

/** The fields that follow the name, which may hold anything: the state, then the parent. None if the process is gone. */
function procStat(pid: number | string): string[] {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  } catch {
    return [];
  }
}

type Link = [pid: number, parent: number];

/** Every process under `root`, parents first. For agents with no preload, whose processes do not report themselves. */
function descendantsOf(root: number): number[] {
  const links = fs.existsSync("/proc/self/stat") ? linksFromProc() : linksFromPs();
  const found = new Set([root]);
  for (const ancestor of found) {
    for (const [pid, parent] of links) if (parent === ancestor) found.add(pid);
  }
  return [...found].slice(1);
}

/** Slim containers have no `ps`. */
function linksFromProc(): Link[] {
  const pids = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.map((pid) => [Number(pid), Number(procStat(pid)[1])]);
}

function linksFromPs(): Link[] {
  const { stdout } = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" });
  return [...(stdout ?? "").matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => [Number(pid), Number(parent)]);
}
