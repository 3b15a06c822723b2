/** Errors that the state of the files does not explain, such as a full disk. They are recorded call by call. */
import type { FileFailure, FileHistories } from "../../session/file-notes.js";
import type { FileRecorder } from "./file-recorder.js";

/** These come by themselves on replay. */
const FROM_STATE = ["ENOENT", "EEXIST", "ENOTDIR", "EISDIR", "ENOTEMPTY", "EINVAL", "EBADF"];

export class FileFailures {
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly recorded: FileHistories | undefined,
    private readonly recorder: FileRecorder | undefined,
  ) {}

  /** Counts a call. `note` takes the error that it ends in, and whether even a usual one would not come by itself. */
  begin(call: string, stored: string) {
    const count = (this.counts.get(`${call} ${stored}`) ?? 0) + 1;
    this.counts.set(`${call} ${stored}`, count);
    const failure = this.recorded?.get(stored)?.failures.find((one) => one.call === call && one.count === count);
    const note = (thrown: unknown, isUnexplained: boolean) => {
      const { message, code, errno, syscall, path, dest } = thrown as FileFailure["error"];
      if (!syscall || !/^E[A-Z]+$/.test(code) || (!isUnexplained && FROM_STATE.includes(code))) return;
      this.recorder?.noteFailure(stored, { call, count, error: { message, code, errno, syscall, path, dest } });
    };
    return { error: failure?.error, note };
  }
}
