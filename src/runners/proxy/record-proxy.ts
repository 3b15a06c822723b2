import { Redactor } from "../../../exporters/redaction/redactor.js";
import { warnUser } from "../../base/tell-user.js";
import { Run } from "../../engine/run.js";
import { APIS } from "../../providers/registry.js";
import type { Channel, Plan } from "../command/channel.js";
import { type CommandResult, type Launch, runCommand } from "../command/run-command.js";
import { openTrackFile, type RecordTarget } from "../track-file.js";
import { proxiedEnv, upstreamsOf } from "./routes.js";
import { startProxy } from "./server.js";

/** Runs the agent live with no preload. What it sends through the proxy becomes one track. */
export async function recordThroughProxy(
  launch: Launch,
  { record, rules }: Plan & { record: RecordTarget },
  channel: Channel,
): Promise<CommandResult> {
  const { env = process.env } = launch;
  const upstreams = upstreamsOf(env);
  const redactor = new Redactor(rules, env);
  const facts = { proxy: Object.values(upstreams).map(({ href }) => redactor.url(href)) };
  const file = openTrackFile(record, {
    facts,
    redactor,
    onFailure: (message) => channel.post({ type: "failed", message }),
  });
  const run = new Run({ apis: APIS, session: record.session, redactor, recorder: file.recorder, onWarning: warnUser });
  const proxy = await startProxy({ run: () => run, upstreams, onWarning: warnUser });
  try {
    return await runCommand({ ...launch, env: proxiedEnv(env, proxy.origin) }, undefined, channel);
  } finally {
    await proxy.close();
    run.end();
    file.seal();
  }
}
