/**
 * The preload, for `node --import rewind-otel/register` and test set-up files. The launcher puts it in `NODE_OPTIONS`.
 * With no launcher it acts on `REWIND_MODE` and `REWIND_SESSION`, and with neither it only installs the boundaries.
 */

import { isMainThread } from "node:worker_threads";
import { requireOwn } from "./base/own-files.js";
import { tellUser, warnUser } from "./base/tell-user.js";
import { CHANNEL_VARIABLE } from "./boundaries/children/variables.js";
import { installBoundaries } from "./boundaries/list.js";
import { installOnce, outsideRuns } from "./engine/scope.js";
import type * as UpdateLog from "./library/testing/update-log.js";
import { Channel } from "./runners/command/channel.js";
import { attachProcess } from "./runners/preload/attach.js";
import type * as Standalone from "./runners/preload/standalone.js";
import { haltIfStopped, starterKind, watchScripts } from "./runners/preload/starter.js";

const { REWIND_MODE: mode, REWIND_SESSION: session, [CHANNEL_VARIABLE]: folder } = process.env;

function joinRun(channel: Channel): void {
  if (channel.isOpen) {
    attachProcess(channel, () => outsideRuns(() => haltIfStopped(channel)));
  } else if (mode === "record") {
    warnUser("the recording is over, so this process is not recorded.");
  } else {
    tellUser("the replay that this process belongs to is over, and it may not go live.");
    process.exit(3);
  }
}

const starter = folder || mode ? starterKind() : undefined;
if (folder && starter === "launcher") installOnce("scripts", () => watchScripts(new Channel(folder)));
else if (folder && !starter) installOnce("process", () => joinRun(new Channel(folder)));
else if (mode === "update" && !starter) requireOwn<typeof UpdateLog>("update-log").joinUpdateLog();
// An empty channel marks a child that was kept out of its parent's run.
else if (folder === undefined && mode && isMainThread && !starter)
  installOnce("process", () => requireOwn<typeof Standalone>("standalone").runThisProcess(mode, session));
// A process that has become a run has these already.
if (!starter) installBoundaries("run", true);

/** Vitest wants this export of a `globalSetup` file. Loading the module has already done the work. */
export function setup(): void {}
