const MB = 1024 * 1024;

export const LIMITS = {
  /** All the file contents and git objects that one run stores with its changes. */
  storedBytes: 64 * MB,
  /** The files that are watched one by one: all of a folder outside git, and the uncommitted ones inside. */
  watchedFiles: 10_000,
  /** How much of them is copied aside, so that a change can be shown with what was there before. */
  watchedBytes: 256 * MB,
  workspaceFiles: 300_000,
  workspaceBytes: 4096 * MB,
};

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / MB)} MB`;
}
