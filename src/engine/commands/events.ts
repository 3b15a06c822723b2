import type { ProcessExit } from "../../session/process-step.js";

/** What a child does. `broken` says that it no longer reads a stream, and `timeout` that its time limit has passed. */
export type ChildEvent =
  | { type: "out"; stream: string; bytes: Buffer }
  | { type: "out-end" | "broken"; stream: string }
  | { type: "timeout" }
  | { type: "exit"; exit: ProcessExit };

/** What the agent does to a child. */
export type AgentEvent =
  { type: "in"; stream: string; bytes: Buffer } | { type: "in-end"; stream: string } | { type: "kill"; signal: string };

export type CommandEvent = ChildEvent | AgentEvent;

export function isFromAgent(event: CommandEvent): event is AgentEvent {
  return event.type === "in" || event.type === "in-end" || event.type === "kill";
}
