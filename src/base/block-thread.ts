const sleeper = new Int32Array(new SharedArrayBuffer(4));

/** Sleeps, for code that cannot give way to the event loop. */
export function blockThread(ms: number): void {
  Atomics.wait(sleeper, 0, 0, ms);
}
