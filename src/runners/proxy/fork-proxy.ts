import { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import { warnUser } from "../../base/tell-user.js";
import { Fork } from "../../engine/fork/fork.js";
import { Run } from "../../engine/run.js";
import { unusedDrift } from "../../engine/track-player.js";
import { APIS } from "../../providers/registry.js";
import { Channel, type ReplaySettings } from "../command/channel.js";
import { recordedEnv } from "../command/replay-env.js";
import { type Launch, runCommand } from "../command/run-command.js";
import { type AgentRun, afterLeftOvers, type ForkLaunch } from "../fork-launch.js";
import { openTrackFile } from "../track-file.js";
import { proxyTrack } from "./proxy-track.js";
import { proxiedEnv, upstreamsOf } from "./routes.js";
import { startProxy } from "./server.js";

/** Runs an agent in any language as a fork. Only its calls to the providers are seen: its tools all run for real. */
export async function forkThroughProxy(
  { parent, child, settings, rules }: ForkLaunch,
  launch: Launch,
  { ignore, sentOnly }: ReplaySettings = {},
): Promise<AgentRun> {
  const { env = process.env } = launch;
  const upstreams = upstreamsOf(env);
  const track = proxyTrack(parent, upstreams);
  if (settings.at !== undefined && !track.steps.some(({ step }) => step === settings.at)) {
    throw new RewindError(
      "BAD_INPUT",
      `The proxy cannot see step ${settings.at}: it sees only calls to a provider's API.`,
    );
  }

  const redactor = new Redactor(rules, env);
  const facts = { proxy: Object.values(upstreams).map(({ href }) => redactor.url(href)) };
  const file = openTrackFile(child.target, { facts, redactor, onFailure: (message) => child.failures.push(message) });
  const stop = new AbortController();
  const fork = new Fork(
    { ...parent, steps: parent.steps.map((step) => ({ ...step, within: undefined })) },
    { ...settings, ignore, sentOnly, env },
  );
  const replay = { track, stepCount: parent.steps.length, ignore, sentOnly };
  const run = new Run({
    apis: APIS,
    session: parent.id,
    redactor,
    recorder: file.recorder,
    replay,
    fork,
    onDrift: () => stop.abort(),
    onWarning: warnUser,
  });
  const proxy = await startProxy({ run: () => run, upstreams, onWarning: warnUser });
  const channel = Channel.create();
  try {
    const agentEnv = proxiedEnv(recordedEnv(parent.facts, env), proxy.origin);
    const { exit, interrupted, output } = await runCommand(
      { ...launch, env: agentEnv, stop: stop.signal },
      undefined,
      channel,
    );
    const unused = interrupted ? undefined : unusedDrift(run.player?.unused ?? []);
    const ran = { exit, interrupted, result: output || undefined, forkedAt: fork.forkedAt, drift: run.drift?.drift };
    return afterLeftOvers(ran, unused && { session: parent.id, ...unused }, settings);
  } finally {
    await proxy.close();
    run.end();
    file.seal();
    channel.close();
  }
}
