import { messageOf } from "../../../exporters/errors.js";
import { SEGMENT_SUFFIX } from "../../../exporters/format/lines.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { createSegment } from "../../../exporters/stores/session-folder.js";
import { privateTracer } from "../../engine/private-tracer.js";
import { Run } from "../../engine/run.js";
import { TrackRecorder } from "../../engine/track-recorder.js";
import type { Channel, Plan } from "../channel.js";
import { type CommandResult, type Launch, runCommand } from "../launch/run-command.js";
import { tellUser } from "../process/tell-user.js";
import { proxiedEnv, upstreamsOf } from "./routes.js";
import { startProxy } from "./server.js";

/** Runs the agent live with no preload. What it sends through the proxy becomes one track. */
export async function recordThroughProxy(
  launch: Launch,
  { session, folder, rules, plain }: Plan & { mode: "record" },
  channel: Channel,
): Promise<CommandResult> {
  const { env = process.env } = launch;
  const upstreams = upstreamsOf(env);
  const redactor = new Redactor(rules, env);
  const onWarning = (message: string) => tellUser(`warning: ${message}`);
  let failed = false;
  const onError = (error: unknown) => {
    if (failed) return;
    failed = true;
    const message = redactor.text(messageOf(error));
    onWarning(`recording failed, so session "${session}" is incomplete. The agent runs on. (${message})`);
    channel.post({ type: "failed", message });
  };

  const segment = createSegment(folder, `proxy${SEGMENT_SUFFIX}`, { session, role: "member", plain });
  const facts = { rules, proxy: Object.values(upstreams).map(({ href }) => redactor.url(href)) };
  const recorder = new TrackRecorder({ session, facts, onError, startSpan: privateTracer(segment, onError) });
  const run = new Run({ session, redactor, recorder, onWarning });
  const proxy = await startProxy({ run: () => run, upstreams, onWarning });
  try {
    return await runCommand({ ...launch, env: proxiedEnv(env, proxy.origin) }, undefined, channel);
  } finally {
    await proxy.close();
    run.end();
    if (!failed) recorder.safely(() => segment.seal());
  }
}
