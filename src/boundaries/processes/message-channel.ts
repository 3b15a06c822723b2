import type { ChildProcess, SendHandle, Serializable } from "node:child_process";
import type { ChildEvent, Command } from "../../engine/port.js";
import { decodeValue } from "../../session/values/decode.js";
import { encodeValue } from "../../session/values/encode.js";

export const IPC = "ipc";

/** Gives a command the channel that `fork` opens, as a stream with one message on each line. Returns what takes its events. */
export function openMessageChannel(
  child: ChildProcess,
  command: Command,
  real: ChildProcess | undefined,
  onClose: () => void,
) {
  const lineOf = (message: unknown) => Buffer.from(`${encodeValue(message).json}\n`);
  const noteHandle = (handle: unknown) => handle && command.spoil("a socket or a server was sent over its channel");
  const received: unknown[][] = [];
  const unheard: unknown[][] = [];
  let unfinished = "";

  real?.on("message", (message, handle) => {
    noteHandle(handle);
    received.push([message, handle]);
    command.hear({ type: "out", stream: IPC, bytes: lineOf(message) });
  });
  real?.on("disconnect", () => command.hear({ type: "out-end", stream: IPC }));

  function send(message: Serializable, ...rest: unknown[]): boolean {
    const callback = rest.find((arg) => typeof arg === "function");
    if (!child.connected) {
      const error = Object.assign(new Error("Channel closed"), { code: "ERR_IPC_CHANNEL_CLOSED" });
      process.nextTick(callback ?? (() => child.emit("error", error)), error);
      return false;
    }
    const [handle, options = {}] = rest.filter((arg) => arg !== callback);
    if (real?.connected) real.send(message, handle as SendHandle, options as object, () => {});
    noteHandle(handle);
    command.say({ type: "in", stream: IPC, bytes: lineOf(message) });
    if (callback) process.nextTick(callback, null);
    return true;
  }

  function disconnect(): void {
    Object.assign(child, { connected: false });
    command.say({ type: "in-end", stream: IPC });
    if (real?.connected) real.disconnect();
  }

  // Node keeps messages until someone listens.
  function tell(): void {
    while (unheard.length > 0 && child.listenerCount("message") > 0) child.emit("message", ...(unheard.shift() ?? []));
  }

  const channel = { ref: () => real?.channel?.ref(), unref: () => real?.channel?.unref() };
  Object.assign(child, { connected: true, channel, send, disconnect });
  child.on("newListener", () => process.nextTick(tell));
  return (event: ChildEvent) => {
    if (event.type === "out") {
      const lines = (unfinished + event.bytes).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines)
        unheard.push((!command.relocation && received.shift()) || [decodeValue(line), undefined]);
      return tell();
    }
    Object.assign(child, { connected: false, channel: null });
    child.emit("disconnect");
    onClose();
  };
}
