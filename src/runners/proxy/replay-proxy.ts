import { warnUser } from "../../base/tell-user.js";
import { unusedDrift } from "../../engine/track-player.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import { Channel, type ReplaySettings } from "../command/channel.js";
import type { CommandReplay } from "../command/replay-command.js";
import { offlineEnv } from "../command/replay-env.js";
import { type Launch, runCommand } from "../command/run-command.js";
import { proxyTrack, refuseEmpty } from "./proxy-track.js";
import { proxyReplayRun } from "./replay-run.js";
import { proxiedEnv, upstreamsOf } from "./routes.js";
import { startProxy } from "./server.js";

export interface ProxyReplaySettings extends Pick<ReplaySettings, "ignore" | "sentOnly"> {
  /** Called before the agent starts, with the numbers of the steps that the proxy can serve. */
  onStart?(visible: Set<number>): void;
}

/** Runs the agent with no preload, and answers its calls to the providers from `session`. */
export async function replayThroughProxy(
  session: Session,
  launch: Launch,
  { ignore, sentOnly, onStart }: ProxyReplaySettings = {},
): Promise<CommandReplay> {
  refuseUnreplayable(session);
  const { env = process.env } = launch;
  const upstreams = upstreamsOf(env);
  const track = proxyTrack(session, upstreams);
  refuseEmpty(session, track);

  const served = new Set<number>();
  const stop = new AbortController();
  const run = proxyReplayRun(session, track, {
    ignore,
    sentOnly,
    env,
    onServe: ({ step }) => served.add(step),
    onDrift: () => stop.abort(),
    onWarning: warnUser,
  });
  const proxy = await startProxy({ run: () => run, upstreams, onWarning: warnUser });
  const channel = Channel.create();
  try {
    onStart?.(new Set(track.steps.map(({ step }) => step)));
    const agentEnv = proxiedEnv(offlineEnv(session.facts, env), proxy.origin);
    const result = await runCommand({ ...launch, env: agentEnv, stop: stop.signal }, undefined, channel);
    const leftOver = result.interrupted ? undefined : unusedDrift(track.steps.filter(({ step }) => !served.has(step)));
    return {
      ...result,
      served: session.steps.filter(({ step }) => served.has(step)),
      drift: run.drift?.drift ?? (leftOver && { session: session.id, ...leftOver }),
      origins: [],
      unrecordedDraws: [],
      blocked: [],
    };
  } finally {
    await proxy.close();
    run.end();
    channel.close();
  }
}
