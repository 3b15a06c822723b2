import { RewindError } from "../../../exporters/errors.js";
import { type CommandReplay, replayCommand } from "../../capture/launch/replay-command.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import type { AgentChoice } from "./agent-options.js";
import { proxyNotice } from "./proxy-notice.js";

export async function replayAgent(
  cli: Cli,
  session: Session,
  { launch, settings, proxy }: AgentChoice,
): Promise<CommandReplay> {
  if (!proxy) return replayCommand(session, launch, settings);
  if (settings.realtime) {
    throw new RewindError("BAD_INPUT", "The proxy keeps neither the recorded order nor its pace.", {
      next: "Leave out --realtime or, for a Node agent, replay with --no-proxy.",
    });
  }
  const { replayThroughProxy } = await import("../../capture/proxy/replay-proxy.js");
  const onStart = (visible: Set<number>) => cli.err.print(proxyNotice(session, visible));
  return replayThroughProxy(session, launch, { ignore: settings.ignore, onStart });
}
