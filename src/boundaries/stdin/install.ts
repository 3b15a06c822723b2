import fs from "node:fs";
import tty from "node:tty";
import { isMainThread } from "node:worker_threads";
import type { AgentProcess } from "../../engine/port.js";
import type { Boundary } from "../boundary.js";
import { captureDescriptor } from "./descriptor.js";
import { createHide, Echo, isEchoOff } from "./hidden-input.js";
import { rememberedFlag } from "./readers.js";
import { recordStream } from "./record-stream.js";
import { ReplayStream } from "./replay-stream.js";
import { holdBackQuestions } from "./terminal-answers.js";

/** Makes stdin part of the process's run. Nothing is opened or read until the agent asks for it. */
export const stdin: Boundary = {
  name: "stdin",
  level: "process",
  install(host) {
    const port = host.port();
    const openReal = Object.getOwnPropertyDescriptor(process, "stdin")?.get;
    if (!port || !openReal || !isMainThread || isFedByParent(host.process)) return;

    const { isatty } = tty;
    const hide = createHide(port.redactor);
    // These come before the agent's code, which may keep `write` for itself and replace the one that others see.
    const echo = !port.isReplaying && isatty(0) ? new Echo(host) : undefined;
    if (port.isReplaying && isatty(1)) holdBackQuestions(host);
    let device: { terminal: boolean; onScreen: boolean } | undefined;
    const deviceOf = () =>
      (device ??= {
        terminal: rememberedFlag(port, "terminal", isatty(0)),
        onScreen: rememberedFlag(port, "screen", isatty(1)),
      });

    let stream: { isRaw?: boolean } | undefined;
    const open = () => {
      const known = deviceOf();
      if (port.isReplaying) return new ReplayStream(host, port, known);
      return recordStream(host, openReal.call(process), port, hide, echo);
    };
    // A stream's events run in the scope in which it was opened, and a tool may be the first to ask.
    host.patch(process, "stdin", { get: () => (stream ??= port.enter(open)) });
    host.patch(tty, "isatty", () => (fd) => (fd === 0 ? deviceOf().terminal : isatty(fd)));
    captureDescriptor(host, hide, () => isatty(0) && (stream?.isRaw || isEchoOff()));
  },
};

/**
 * True when stdin is a pipe that another process of the run made. That process writes to it again on replay, so it is
 * no boundary. A pipe that was inherited from outside is told apart by its inode, which the first process announces.
 */
export function isFedByParent({ lineage, claim, isClaimed }: AgentProcess): boolean {
  let stats: fs.BigIntStats;
  try {
    // Node keeps the last plain result in a shared buffer, and while that is a pipe's its module loader stops following
    // symbolic links. pnpm's packages are such links.
    stats = fs.fstatSync(0, { bigint: true });
  } catch {
    // A Windows program with no console has no stdin at all.
    return false;
  }
  if (!stats.isFIFO() && !stats.isSocket()) return false;
  const name = `stdin ${stats.dev} ${stats.ino}`;
  if (lineage !== "") return !isClaimed(name);
  claim(name);
  return false;
}
