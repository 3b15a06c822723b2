import fs from "node:fs";
import { isMainThread } from "node:worker_threads";
import { messageOf } from "../../base/errors.js";
import { isOwnMessage } from "../../base/tell-user.js";
import { type AgentProcess, currentPort, outsideRuns, type Port } from "../../engine/port.js";
import { type OutputDescriptor, type Printed, printedFile } from "../../session/output.js";
import type { Size } from "./screen.js";
import { Transcript } from "./transcript.js";

const LIMIT_MB = 4;
/** Lines that were added since the recording must not push the recorded ones past the limit. */
const REPLAY_ALLOWANCE = 4;

// Taken now, so that an agent which mocks `fs` does not mock these.
const { appendFileSync, fstatSync } = fs;

/** What one process prints to one descriptor. It becomes notes when recording, and goes to the launcher on replay. */
export class ProcessOutput {
  private transcript: Transcript | undefined;
  private deferred = false;
  private isCut = false;

  constructor(
    private readonly port: Port,
    private readonly fd: OutputDescriptor,
    private readonly terminal: () => Size | undefined,
  ) {
    if (port.process?.lineage === "") port.process.claim(destinationOf(fd).name);
  }

  /** Never throws. Replay serves a tool whole, so what its body prints is left out. */
  written(bytes: Uint8Array, isDeferred = false): void {
    const writer = currentPort();
    if (!writer || writer.tool || this.isCut || isOwnMessage(bytes)) return;
    this.deferred ||= isDeferred || !isMainThread;
    this.safely(() => {
      this.transcript ??= this.open();
      // While a tool runs, the agent may print what it hears from it, which a served tool does not send.
      this.transcript.write(bytes, this.port.isToolRunning);
      // A worker may be terminated at any time, and no code of ours runs then.
      if (!isMainThread && bytes.at(-1) === 10) this.transcript.flush();
    });
  }

  flush(): void {
    this.safely(() => this.transcript?.flush());
  }

  /** Keeps no more lines. `why` is a clause. */
  cut(why: string): void {
    if (this.isCut) return;
    this.isCut = true;
    this.safely(() => this.transcript?.stop());
    this.port.note("output", { fd: this.fd, lines: [], cut: why } satisfies Printed);
  }

  private safely(work: () => void): void {
    try {
      outsideRuns(work);
    } catch (error) {
      this.cut(this.port.redactor.text(messageOf(error)));
    }
  }

  private open(): Transcript {
    const { port, fd } = this;
    const { effects, redactor, isReplaying } = port;
    const { isNoted, isReported } = audienceOf(fd, port.process as AgentProcess);
    const printed = (lines: string[]): Printed => ({
      fd,
      lines: lines.map((line) => effects?.roots.asRecorded(line) ?? line),
      pids: [process.pid, process.ppid],
      deferred: this.deferred || undefined,
    });
    return new Transcript({
      terminal: this.terminal(),
      redactor,
      limit: LIMIT_MB * 2 ** 20 * (isReplaying ? REPLAY_ALLOWANCE : 1),
      onLimit: () => isNoted && this.cut(`it is longer than ${LIMIT_MB} MB`),
      onLines: (all, settled) => {
        if (isNoted && effects?.into) port.note("output", printed(settled));
        if (isReported && isReplaying && effects)
          appendFileSync(printedFile(effects.scratch), `${JSON.stringify(printed(all))}\n`);
      },
    });
  }
}

/**
 * What a child writes to its parent's pipe is a message, and counts only if the parent prints it. Where it cannot be
 * told whether the user would see a child's lines, as with the null device, they are accepted and not expected.
 */
function audienceOf(fd: OutputDescriptor, { lineage, isClaimed }: AgentProcess) {
  const { name, stats } = destinationOf(fd);
  const isShared = lineage === "" || isClaimed(name);
  const isNull = stats?.isCharacterDevice() && stats.rdev === nullDevice();
  return {
    isNoted: isShared && (lineage === "" || !isNull),
    isReported: isShared || !(stats?.isFIFO() || stats?.isSocket()),
  };
}

function nullDevice(): bigint | undefined {
  return fs.statSync("/dev/null", { bigint: true, throwIfNoEntry: false })?.rdev;
}

function destinationOf(fd: OutputDescriptor): { name: string; stats?: fs.BigIntStats } {
  try {
    // As for stdin, a plain result for a pipe would stop Node's module loader from following symbolic links.
    const stats = outsideRuns(() => fstatSync(fd, { bigint: true }));
    return { name: `output ${stats.dev} ${stats.ino}`, stats };
  } catch {
    return { name: "no output" };
  }
}
