import type { FileFailure } from "../../session/file-notes.js";

/** What a call learns of a path. */
export type Need = "type" | "stat" | "content" | "names";

/** What a call does to a path. `edit` keeps some of what it held, and `move` takes it elsewhere, with all below it. */
export type Change = "edit" | "replace" | "remove" | "move";

export interface PathUse {
  /** The function's name, by which its failures are recorded. */
  call?: string;
  /** Default: `type`. */
  need?: Need;
  change?: Change;
  /** The call acts on a symbolic link itself, and not on its target. */
  link?: boolean;
  /** The call keeps a descriptor or a watcher, which must see later changes. */
  keeps?: boolean;
  /** Where the content comes from, for the destination of a rename or a hard link. */
  source?: Access;
  /** Set for calls that are not the agent's own, and so are neither recorded nor served. They still change no real file. */
  unrecorded?: boolean;
  insideTool?: boolean;
  /** The tool whose body makes the call. */
  tool?: object;
}

/** One call's use of one path. */
export interface Access {
  /** The path on this machine, absolute and with links resolved. */
  file: string;
  /** The path that the real call must be given. */
  place: string;
  writes: boolean;
  /** Whether the call may wait for another process, as on a named pipe. */
  mayBlock: boolean;
  /** Whether replay knows the file's content by itself, so that a copy of it need not be stored. */
  isKnown: boolean;
  /** The error that the recorded call met, for reasons that the files' state does not show. */
  failure?: FileFailure["error"];
  /** Call it when the call has ended. */
  finish(error?: unknown): void;
}
