import { writeSync } from "node:fs";
import { withFlags } from "./advice.js";

const PREFIX = "rewind-otel: ";

/** Straight to the descriptor: the agent may have replaced `console`, and may be about to exit. */
export function tellUser(message: string): void {
  try {
    writeSync(2, `${PREFIX}${withFlags(message).replace(/[^\P{Cc}\n]/gu, " ")}\n`);
  } catch {
    // With no standard error there is no one to tell.
  }
}

export function isOwnMessage(written: Uint8Array): boolean {
  return String.fromCharCode(...written.subarray(0, PREFIX.length)) === PREFIX;
}

export function warnUser(message: string): void {
  tellUser(`warning: ${message}`);
}

const MAX_WARNINGS = 1000;
const warned = new Set<string>();

/** For a server, which would otherwise say the same thing at every request. */
export function warnOnce(message: string): void {
  if (warned.has(message) || warned.size >= MAX_WARNINGS) return;
  warned.add(message);
  warnUser(message);
}
