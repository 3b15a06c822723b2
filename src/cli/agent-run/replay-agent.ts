import { RewindError } from "../../../exporters/errors.js";
import { type CommandReplay, replayCommand } from "../../capture/launch/replay-command.js";
import type { Session } from "../../session/session.js";
import type { AgentChoice } from "./agent-options.js";
import { proxyNotice } from "./proxy-notice.js";

/** `tell` gets what a user must know before the agent starts. */
export async function replayAgent(
  session: Session,
  { launch, settings, proxy }: AgentChoice,
  tell?: (notice: string) => void,
): Promise<CommandReplay> {
  if (!proxy) return replayCommand(session, launch, settings);
  if (settings.realtime) {
    throw new RewindError("BAD_INPUT", "The proxy keeps neither the recorded order nor its pace.", {
      next: "Leave out --realtime or, for a Node agent, replay with --no-proxy.",
    });
  }
  const { replayThroughProxy } = await import("../../capture/proxy/replay-proxy.js");
  const onStart = (visible: Set<number>) => tell?.(proxyNotice(session, visible));
  return replayThroughProxy(session, launch, { ...settings, onStart });
}
