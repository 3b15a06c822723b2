import * as z from "zod";
import { assertInput } from "../explore/assertions.js";
import { forkSettings } from "../explore/edits.js";
import { forkIfItDiffers } from "../explore/fork.js";
import { warnOfRepeats } from "./agent.js";
import { forkResult } from "./fork.js";
import { defineOperation } from "./operation.js";
import { replayResult } from "./replay.js";
import { liveInput, openRerun } from "./rerun.js";

export const replayLive = defineOperation({
  name: "replay-live",
  summary: "Replay, and fork wherever the agent first differs",
  effects: "runs-agent",
  input: liveInput
    .omit({ goal: true, dryRun: true })
    .extend({ id: z.string().optional(), realtime: z.boolean().optional() }),
  async run(input, context) {
    const { runner, signal } = context;
    assertInput(runner, "Going live from a difference needs the agent: a command, or a handler.");
    const rerun = await openRerun(input, context);
    const { id, realtime } = input;
    const request = { ...rerun.request, id, realtime, signal, settings: forkSettings(undefined, {}, input) };
    warnOfRepeats(context, rerun.session);
    const { forked, ...replayed } = await forkIfItDiffers(rerun.session, request, runner);
    if (!forked) return replayResult(rerun, replayed);
    return Object.assign(forkResult(rerun, forked, null, context), { agentRan: true, matched: false });
  },
});
