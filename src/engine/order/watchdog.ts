import { real } from "../shared-state.js";
import { onlyListening } from "./activity.js";

const CHECK_MS = 50;
/** With a server open the event loop never drains, so this much quiet stands in for `beforeExit`. */
const QUIET_MS = 250;

const watching = new Set<Watchdog>();

function onBeforeExit(): void {
  for (const watchdog of [...watching]) watchdog.fire("idle");
}

/** Says when a replay that holds something back has stopped moving. It never keeps the process alive. */
export class Watchdog {
  private timer: NodeJS.Timeout | undefined;
  private quietMs = 0;
  private deadline = 0;

  constructor(private readonly onStuck: (why: "idle" | "overdue") => void) {}

  /** Starts, or starts again. However busy the process looks, it is stuck after `patienceMs`. */
  watch(patienceMs: number): void {
    this.quietMs = 0;
    this.deadline = real.now() + patienceMs;
    if (watching.has(this)) return;
    if (watching.size === 0) process.prependListener("beforeExit", onBeforeExit);
    watching.add(this);
    this.timer = real.setInterval(() => this.check(), CHECK_MS).unref();
  }

  stop(): void {
    if (!watching.delete(this)) return;
    if (watching.size === 0) process.off("beforeExit", onBeforeExit);
    real.clearInterval(this.timer);
  }

  fire(why: "idle" | "overdue"): void {
    this.stop();
    this.onStuck(why);
  }

  private check(): void {
    this.quietMs = onlyListening() ? this.quietMs + CHECK_MS : 0;
    if (this.quietMs >= QUIET_MS) this.fire("idle");
    else if (real.now() >= this.deadline) this.fire("overdue");
  }
}
