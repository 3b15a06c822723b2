/** Tells whether a path is as the run made it, from the time of its last change. */
import path from "node:path";
import { blockThread } from "../../base/block-thread.js";
import { orNothing } from "../../base/or-nothing.js";
import { isWithin } from "../../session/roots.js";
import type { EffectsConfig } from "../effects.js";
import { real } from "../real-clock.js";
import { type Entry, entryAt, type FileView, statField, writeFileSync } from "./disk.js";

/** The coarsest that a common file system keeps its times. */
const TICK_MS = 10;

/** The present by the clock that stamps files, which is not quite `Date`'s. The first process to ask sets it. */
export function fileTime(marker: string): bigint {
  orNothing(() => writeFileSync(marker, "", { flag: "wx" }));
  return changeTime(entryAt(marker));
}

export class ChangeTimes {
  readonly start: bigint;
  /** Whether anything has run whose file calls are not seen, as a command's are not. */
  private hasUnseenCalls = false;
  private lastWriteMs = -Infinity;
  private readonly store: string | undefined;

  constructor(
    { scratch, into, roots }: EffectsConfig,
    private readonly view: FileView,
  ) {
    this.start = fileTime(path.join(scratch, "began"));
    const holdsProject = into !== undefined && isWithin(path.dirname(into), roots.actual.project);
    this.store = into === undefined || holdsProject ? into : path.dirname(into);
  }

  /** A folder's time also changes when an entry is removed from it. Our store changes with every run. */
  isChanged(file: string, entry: Entry, since = this.start): boolean {
    if (this.store !== undefined && isWithin(this.store, file)) return true;
    if (entry.type !== "absent") return changeTime(entry) > since;
    return this.hasUnseenCalls && changeTime(this.view.entry(path.dirname(file))) > since;
  }

  wrote(): void {
    this.lastWriteMs = real.now();
  }

  /** A command's write must not get the very time of the agent's last one, or the two would look like one version. */
  beforeUnseenCalls(waits: boolean): void {
    this.hasUnseenCalls = true;
    const waitMs = this.lastWriteMs + TICK_MS - real.now();
    if (waits && waitMs > 0) blockThread(waitMs);
  }
}

export function changeTime({ stat }: Entry): bigint {
  return statField(stat, "ctimeNs");
}
