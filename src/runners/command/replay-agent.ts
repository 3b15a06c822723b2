import { RewindError } from "../../base/errors.js";
import type { AgentChoice } from "../../cli/agent-run/agent-options.js";
import { proxyNotice } from "../../cli/agent-run/proxy-notice.js";
import type { Session } from "../../session/session.js";
import { type CommandReplay, replayCommand } from "./replay-command.js";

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
  const { replayThroughProxy } = await import("../proxy/replay-proxy.js");
  const onStart = (visible: Set<number>) => tell?.(proxyNotice(session, visible));
  return replayThroughProxy(session, launch, { ...settings, onStart });
}
