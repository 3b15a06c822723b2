import fs from "node:fs";
import { CHANNEL_VARIABLE, Channel } from "../../runners/command/channel.js";
import { currentLineage } from "../../runners/preload/identity.js";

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

function statStdin(): fs.BigIntStats | undefined {
  try {
    // Node keeps the last plain result in a shared buffer, and while that is a pipe's its module loader stops following
    // symbolic links. pnpm's packages are such links.
    return fs.fstatSync(0, { bigint: true });
  } catch {
    // A Windows program with no console has no stdin at all.
    return undefined;
  }
}
