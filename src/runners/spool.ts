import childProcess from "node:child_process";
import path from "node:path";
import { removeSpool } from "../../exporters/stores/s3/spool-folder.js";
import type { Store } from "../../exporters/stores/store.js";
import { commandFor } from "../base/advice.js";
import { messageOf } from "../base/errors.js";
import { ownPath } from "../base/own-files.js";
import { warnUser } from "../base/tell-user.js";
import { outsideRuns } from "../engine/scope.js";

const UPLOAD_AT_EXIT_MS = 60_000;

/** Uploads a spool through a child process, which is the only way to wait while exiting. Never throws. */
export function uploadBlocking(folder: string, store: Store): void {
  try {
    const args = [ownPath("upload-main"), path.dirname(folder), store.location];
    // The app's preloads would start its telemetry, or a recording, once more.
    const env = { ...process.env, NODE_OPTIONS: "" };
    const { status, stdout, stderr, error } = outsideRuns(() =>
      childProcess.spawnSync(process.execPath, args, { env, encoding: "utf8", timeout: UPLOAD_AT_EXIT_MS }),
    );
    if (status !== 0) throw error ?? new Error(stdout || stderr || "The upload was interrupted.");
    removeSpool(folder);
  } catch (error) {
    warnOfSpool(folder, store, error);
  }
}

/** Says why an upload failed, and how to make up for it. */
export function warnOfSpool(folder: string, store: Store, error: unknown): void {
  const spool = path.dirname(folder);
  const upload = commandFor({ operation: "upload", input: { store: store.location, file: spool } });
  const kept = `What was NOT uploaded is kept in ${spool}`;
  warnUser(`the recording is incomplete. ${messageOf(error)}\n${kept}\nnext: ${upload}`);
}
