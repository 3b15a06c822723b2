import { execFile } from "node:child_process";
import { ownPath } from "../../base/own-files.js";
import type { OperationContext } from "../operation.js";

/** A reader indexes fewer spans than this in about the time that a process takes to start. */
const MIN_SPANS = 1000;
const CHECK_EVERY_MS = 1000;

/** Indexes spans as they arrive, in another process, so that neither senders nor readers wait for it. */
export class Indexer {
  private indexed = 0;
  private round: Promise<void> | undefined;
  private readonly stop = new AbortController();
  private readonly timer = setInterval(() => this.catchUp(), CHECK_EVERY_MS).unref();

  /** `count` gives the number of spans and log records that have been stored. */
  constructor(
    private readonly context: Pick<OperationContext, "store" | "env">,
    private readonly count: () => number,
    private readonly warn: (message: string) => void,
  ) {}

  /** Indexes what is left, until `deadline`. Whatever that leaves is done by the next reader. */
  async close(deadline: AbortSignal): Promise<void> {
    clearInterval(this.timer);
    if (deadline.aborted) this.stop.abort();
    deadline.addEventListener("abort", () => this.stop.abort());
    await this.round;
    if (!deadline.aborted) await this.catchUp();
  }

  private catchUp(): Promise<void> | undefined {
    const count = this.count();
    if (this.round || count - this.indexed < MIN_SPANS) return this.round;
    const { store, env } = this.context;
    this.round = new Promise((resolve) => {
      const args = [ownPath("index-main"), store.location];
      execFile(process.execPath, args, { env, signal: this.stop.signal }, (error, reason) => {
        // Ctrl-C reaches this process too, and its work is then taken up again.
        if (error?.signal !== "SIGINT") this.indexed = count;
        if (error && error.signal !== "SIGINT" && !this.stop.signal.aborted)
          this.warn(
            `The spans are stored, but readers will have to index them: ${reason || error.signal || error.code}`,
          );
        this.round = undefined;
        resolve();
      });
    });
    return this.round;
  }
}
