/** Python's clocks, random values and sleeps. */
import type { TimerHandle } from "../../engine/port.js";
import { lineExists } from "../entropy/places.js";
import type { Handlers } from "./remote-call.js";

export const entropy: Handlers = {
  draw: ({ api, site, value }, { port }) => ({ value: port.draw(api, { ...site, lineExists }, value) }),

  timer: ({ site, delayMs }, { port, call }) =>
    new Promise((resolve, reject) => {
      const { signal } = call.aborted;
      const sleep = (fire: () => void): TimerHandle => {
        call.need().then(fire, reject);
        const handle = { refresh() {}, close() {}, unref: () => handle };
        return handle;
      };
      const timer = port.timer(
        { callback: () => resolve({}), delayMs, repeats: false },
        { ...site, lineExists },
        sleep,
      );
      signal.addEventListener("abort", () => timer.close());
    }),
};
