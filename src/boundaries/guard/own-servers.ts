import { createHash } from "node:crypto";
import os from "node:os";
import type { AgentProcess } from "../../engine/port.js";
import { isLocalhost, plainHost, type Target } from "./target.js";

const LOOPBACKS = ["127.0.0.1", "::1"];
const EVERY_INTERFACE = ["0.0.0.0", "::"];

let machineAddresses: string[] | undefined;

/** The addresses that the run listens on. For a whole process, also those of the other processes. */
export class OwnServers {
  private readonly open = new Set<string>();

  constructor(private readonly process?: AgentProcess) {}

  /** Returns the function to call when the server closes. */
  add(address: Target): () => void {
    const key = keyOf(address);
    this.open.add(key);
    this.process?.claim(key);
    return () => {
      this.open.delete(key);
      this.process?.release(key);
    };
  }

  has(target: Target): boolean {
    const hosts = target.transport === "unix" ? [target.host] : bindingsThatAnswer(target.host);
    return hosts
      .map((host) => keyOf({ ...target, host }))
      .some((key) => this.open.has(key) || this.process?.isClaimed(key));
  }
}

export function isThisMachine(host: string): boolean {
  return bindingsThatAnswer(host).length > 0;
}

/** What a server may have bound to, if it gets the traffic for `host`. Nothing, for another machine. */
function bindingsThatAnswer(host: string): string[] {
  if (/^127(\.\d+){3}$|^::1$/.test(host)) return [host, ...EVERY_INTERFACE];
  if (isLocalhost(host)) return [...LOOPBACKS, ...EVERY_INTERFACE];
  machineAddresses ??= interfaceAddresses();
  if (host === plainHost(os.hostname())) return [...machineAddresses, ...EVERY_INTERFACE];
  return machineAddresses.includes(host) ? [host, ...EVERY_INTERFACE] : [];
}

function interfaceAddresses(): string[] {
  try {
    return Object.values(os.networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  } catch {
    // Some sandboxes refuse to list them. Loopback still works there.
    return [];
  }
}

/** The key becomes a file name, for which a socket's path may be too long. */
function keyOf({ transport, host, port }: Target): string {
  return transport === "unix"
    ? `unix ${createHash("sha256").update(host).digest("hex")}`
    : `${transport} ${host} ${port}`;
}
