import type { OrderEvent } from "../../session/journal.js";
import { real } from "../real-clock.js";
import { fileCallsDelivered, localState } from "./local-work.js";

const FILE_CALLS = "f";

/** Puts each recorded event where it was among the agent's local work, however fast or slow that is now. */
export class LocalPace {
  /** How many more file calls the replay has made than the recording, as of the last event at which none was pending. */
  private extraCalls = 0;
  private waitingSince: number | undefined;
  /** The kinds of work that outlasted our patience. They hold nothing back until they have once come to rest. */
  private endless: string[] = [];

  /** Whether work is pending that had been done when `event` was recorded. */
  isEarly({ local: then }: OrderEvent, patienceMs: number): boolean {
    const now = then && localState();
    if (!then || !now) return false;
    this.endless = this.endless.filter((kind) => now.pending.includes(kind));
    const isBehind = (kind: string) =>
      !then.pending.includes(kind) || (kind === FILE_CALLS && now.fileCalls < then.fileCalls + this.extraCalls);
    const behind = [...now.pending].filter((kind) => isBehind(kind) && !this.endless.includes(kind));
    if (behind.length === 0) return false;
    this.waitingSince ??= real.now();
    if (real.now() - this.waitingSince < patienceMs) return true;
    this.endless.push(...behind);
    return false;
  }

  /** Whether `event` came before the next file call was handed over. */
  precedesFileCall({ local: then }: OrderEvent): boolean {
    return then?.pending.includes(FILE_CALLS) === true && fileCallsDelivered() >= then.fileCalls + this.extraCalls;
  }

  passed({ local: then }: OrderEvent): void {
    this.waitingSince = undefined;
    if (then && !then.pending.includes(FILE_CALLS)) this.extraCalls = fileCallsDelivered() - then.fileCalls;
  }
}
