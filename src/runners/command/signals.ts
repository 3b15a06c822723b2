/** Signals to and from the agent's processes. */
import type { ChildProcess } from "node:child_process";
import { isatty } from "node:tty";
import { ENDING_SIGNALS } from "../preload/lifetime.js";
import type { Channel } from "./channel.js";
import { killTrees, livePids, send } from "./process-tree.js";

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

/** Kills a child that is still running and all under it, and `others` likewise. */
export function killTree(child: ChildProcess, others: number[] = []): void {
  const isRunning = child.exitCode === null && child.signalCode === null;
  killTrees(isRunning && child.pid !== undefined ? [child.pid, ...others] : others);
}

function signalAll(child: ChildProcess, channel: Channel, signal: NodeJS.Signals): void {
  child.kill(signal);
  for (const pid of livePids(channel)) send(pid, signal);
}
