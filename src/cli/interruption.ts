import { ENDING_SIGNALS } from "../operations/for-setup.js";

/** Calls `stop` at the first of these signals, after which a second has its usual effect. Returns how to stop listening. */
export function onFirstSignal(signals: readonly NodeJS.Signals[], stop: () => void): () => void {
  const stopListening = () => {
    for (const name of signals) process.off(name, listener);
  };
  const listener = () => {
    stopListening();
    stop();
  };
  for (const name of signals) process.on(name, listener);
  return stopListening;
}

/** For a server, which runs until it is told to end. */
export function endingSignal(): Promise<void> {
  return new Promise((resolve) => onFirstSignal(ENDING_SIGNALS, resolve));
}
