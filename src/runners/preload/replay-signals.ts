import type { Standstill } from "../../engine/order/watchdog.js";
import { real } from "../../engine/real-clock.js";
import type { Channel } from "../command/channel.js";
import { ENDING_SIGNALS } from "./lifetime.js";

const FIRST_SIGNAL = "signal";
const WAIT_MS = 50;

/**
 * Decides when a recorded signal is played. One that came from outside, such as Ctrl-C, will not come again: so it is
 * played as soon as the agent stands still, in the first process before its children. One that the agent's processes
 * sent each other does come again, and is waited for.
 */
export function signalPlayer(channel: Channel, fromOutside: boolean, isChild: boolean) {
  return (signal: string, how: Standstill): void => {
    const due = fromOutside && (!isChild || channel.isClaimed(FIRST_SIGNAL));
    if (!due && how !== "overdue") {
      if (how === "drained") real.setTimeout(() => {}, WAIT_MS);
      return;
    }
    channel.claim(FIRST_SIGNAL);
    const ending = ENDING_SIGNALS.find((known) => known === signal);
    if (ending) process.emit(ending, ending);
  };
}
