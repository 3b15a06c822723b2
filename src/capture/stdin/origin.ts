import fs from "node:fs";
import { CHANNEL_VARIABLE, Channel } from "../channel.js";
import { currentLineage } from "../process/identity.js";

/**
 * True when stdin is a pipe that another process of the run made. That process writes to it again on replay, so it is
 * no boundary. A pipe that was inherited from outside is told apart by its inode, which the first process announces.
 */
export function isFedByParent(): boolean {
  const stats = statStdin();
  if (!stats || !(stats.isFIFO() || stats.isSocket())) return false;
  const channel = new Channel(process.env[CHANNEL_VARIABLE] ?? "");
  const name = `stdin ${stats.dev} ${stats.ino}`;
  if (currentLineage() !== "") return !channel.isClaimed(name);
  channel.claim(name);
  return false;
}

function statStdin(): fs.Stats | undefined {
  try {
    return fs.fstatSync(0);
  } catch {
    // A Windows program with no console has no stdin at all.
    return undefined;
  }
}
