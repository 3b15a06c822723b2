import { messageOf, RewindError, systemCodeOf } from "../../src/base/errors.js";

export function unavailable(location: string, action: string, cause: unknown): RewindError {
  return new RewindError("STORE_UNAVAILABLE", `Cannot ${action} the store ${location}: ${messageOf(cause)}`, {
    next: "Choose another folder with --store or REWIND_STORE.",
    cause,
  });
}

/** Nothing for a file or folder that is not there. */
export function readIfPresent<T>(location: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return undefined;
    throw unavailable(location, "read", error);
  }
}
