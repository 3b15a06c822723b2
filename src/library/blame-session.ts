import { RewindError } from "../base/errors.js";
import { type BlameRequest, blame } from "../explore/blame/blame.js";
import type { BlameFile } from "../explore/blame/blame-file.js";
import type { Session } from "../session/session.js";
import type { GoLiveOptions } from "./fork-session.js";
import type { ReplayHost } from "./replay.js";
import { rolloutHost } from "./search-session.js";

export interface BlameOptions<Harness, Result = unknown> extends GoLiveOptions<Harness>, BlameRequest<Result> {
  /** Runs on from each step that is tried. */
  harness: Harness;
}

export async function blameSession(
  session: Session,
  options: BlameOptions<unknown, never>,
  host: ReplayHost,
): Promise<BlameFile> {
  if (options?.harness === undefined) {
    throw new RewindError("BAD_INPUT", "A blame needs the harness, to run on from each step that it tries.");
  }
  return blame(session, options as BlameRequest, rolloutHost(options, host));
}
