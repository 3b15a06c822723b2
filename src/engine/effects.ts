import type { Roots } from "../session/roots.js";
import type { Session } from "../session/session.js";
import type { Track } from "../session/tracks.js";

/** Set for a run whose files, commands, variables and output are boundaries. */
export interface EffectsConfig {
  roots: Roots;
  /** A private folder that all the processes of the run share. It is deleted when the run ends. */
  scratch: string;
  /** The session that the run is answered from. If it has no `facts.roots`, it was recorded without its effects. */
  from?: Session;
  /** The track of `from` that this run stands for. */
  track?: Track;
  /** The folder of the session that is being written. */
  into?: string;
  /** Serve the recorded files and variables, also those that the user has changed since. */
  asRecorded?: boolean;
  /** Let what cannot be served run for real. */
  runEffects?: boolean;
  /** Tells the launcher of a file or a variable that the agent got in another state than the recorded one. */
  onDifference(difference: InputDifference): void;
}

/** What commands need, which a run in the library has too. */
export type CommandConfig = Pick<EffectsConfig, "roots" | "scratch">;

/** A possible cause of drift. */
export interface InputDifference {
  kind: "file" | "variable";
  /** A variable's name, or a path in its stored form. */
  name: string;
  /** `redacted`: it is missing now, and the recorded one holds placeholders. */
  how: "changed" | "added" | "redacted";
  /** Some of the text that is new or gone, redacted. A drift that shows the same text is likely caused by it. */
  clues: string[];
}
