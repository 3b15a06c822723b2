/** What the Python processes of one track are doing, as far as can be seen from outside. */

import { readdirSync } from "node:fs";
import { orNothing } from "../../base/or-nothing.js";
import { procStat } from "../../base/processes.js";
import type { AgentProbe } from "../../engine/order/watchdog.js";
import { real } from "../../engine/real-clock.js";

const HAS_PROC = process.platform === "linux";
/** Without `/proc`, this much silence stands in for being idle. */
const SILENCE_MS = 10;
/** Work that goes on for longer holds nothing back, until it has once come to rest. */
const PATIENCE_MS = 2000;
/** The first checks follow each other at once, as most work after an event is short. */
const QUICK_CHECKS = 4;
const MICROS_IN_TICK = 10_000;

export class AgentState implements AgentProbe {
  readonly pids = new Set<number>();
  isPaused = false;
  /** Set while the agent's only thread waits for a reply, with no event loop and no child. */
  isAlone = false;
  /** Counts what has passed between us and the agent. */
  traffic = 0;
  private isEndless = false;
  private last: Promise<void> = Promise.resolve();
  private queued = 0;

  cpuMicros(): number {
    const ticks = [...this.pids].flatMap((pid) => procStat(pid).slice(11, 13));
    return ticks.reduce((sum, count) => sum + Number(count), 0) * MICROS_IN_TICK;
  }

  onlyListens(): boolean {
    return this.isAlone;
  }

  hasLocalWork(): boolean {
    return !this.isAlone;
  }

  /**
   * Delivers events one at a time, each when no thread of the agent's is running. That is Python's counterpart of a pass of
   * the event loop: all that follows from one event has happened before the next, when recording as on replay.
   */
  whenIdle(deliver: () => void): void {
    if (this.isAlone && this.queued === 0) return void deliver();
    this.queued++;
    this.last = this.last.then(async () => {
      await this.untilIdle();
      this.queued--;
      deliver();
    });
  }

  /** Two checks must agree, with a look at the socket between: a thread that waits for our reply is not at rest. */
  private async untilIdle(): Promise<void> {
    const deadline = real.now() + PATIENCE_MS;
    let quietAt: number | undefined;
    for (let checks = 0; real.now() < deadline && !this.isAlone; checks++) {
      const isRunning = this.isRunning();
      if (isRunning && this.isEndless) return;
      this.isEndless = false;
      if (!isRunning && quietAt === this.traffic) return;
      quietAt = isRunning ? undefined : this.traffic;
      const pauseMs = !HAS_PROC ? SILENCE_MS : isRunning && checks >= QUICK_CHECKS ? 1 : 0;
      if (pauseMs > 0) await new Promise((resolve) => real.setTimeout(resolve, pauseMs));
      await new Promise((resolve) => real.setImmediate(() => real.setImmediate(resolve)));
    }
    this.isEndless = !this.isAlone;
  }

  private isRunning(): boolean {
    return [...this.pids].some((pid) => {
      const threads = orNothing(() => readdirSync(`/proc/${pid}/task`));
      if (!threads) this.pids.delete(pid);
      return threads?.some((thread) => /^[RD]$/.test(procStat(pid, thread)[0] ?? ""));
    });
  }
}
