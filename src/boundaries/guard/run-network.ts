import os from "node:os";
import { option } from "../../base/advice.js";
import type { AgentProcess, Port } from "../../engine/port.js";
import { AllowedHosts, addressOf, isLocalhost, plainHost, serverKey, type Target, targetOfUrl } from "./target.js";

/** The pipes through which tsx and the VS Code debugger reach the process that they started. */
const TOOL_PIPE = /[\\/]tsx-[^\\/]+[\\/]\d+\.pipe$|[\\/]node-cdp\.[^\\/]+$/;
const TRAFFIC = { tcp: "connection to", unix: "connection to", udp: "UDP traffic to", dns: "DNS look-up of" };

export function networkOf(port: Port): RunNetwork {
  return port.stateFor("network", () => new RunNetwork(port.allowHosts, port.ignoreHosts, port.process));
}

/** A server that the run itself started runs again on replay, so calls to it are not steps. */
export function isOwnServer(url: URL, port: Port): boolean {
  return networkOf(port).hasServer(targetOfUrl(url));
}

export function isIgnored(url: URL, port: Port): boolean {
  return port.ignoreHosts.length > 0 && networkOf(port).ignored.has(targetOfUrl(url));
}

/** The code of the error for traffic to an ignored host on replay. Where it can, such traffic seems to leave. */
export const SWALLOWED = "ERR_REWIND_IGNORED";

/** A tool's body runs only when it is meant to be live, and replay serves it whole. */
export function isInsideTool(port: Port): boolean {
  return port.tool !== undefined || port.process?.insideTool === true;
}

/** What a run may do with traffic that is not captured. */
export class RunNetwork {
  /** The addresses that the run listens on. Those of its other processes are claimed through `process`. */
  private readonly servers = new Set<string>();
  private readonly allowed: AllowedHosts;
  readonly ignored: AllowedHosts;
  private readonly warned = new Set<string>();
  /** Some clients look a name up themselves, and then connect to the address. */
  private readonly names = new Map<string, string>();

  constructor(
    allowHosts: readonly string[],
    ignoreHosts: readonly string[],
    private readonly process?: AgentProcess,
  ) {
    this.allowed = new AllowedHosts(allowHosts);
    this.ignored = new AllowedHosts(ignoreHosts);
  }

  /** Returns the function to call when the server closes. */
  addServer(address: Target): () => void {
    const key = serverKey(address);
    this.servers.add(key);
    // A process under a command or a tool is not there on replay, so to the others its server is a stranger's.
    const shared = this.process?.insideTool ? undefined : this.process;
    shared?.claim(key);
    shared?.share(key, shared.lineage);
    return () => {
      this.servers.delete(key);
      shared?.release(key);
    };
  }

  hasServer(target: Target): boolean {
    const hosts = target.transport === "unix" ? [target.host] : bindingsThatAnswer(target.host);
    const keys = hosts.map((host) => serverKey({ ...target, host }));
    return keys.some((key) => this.servers.has(key) || this.isOfAnotherProcess(key));
  }

  private isOfAnotherProcess(key: string): boolean {
    if (!this.process?.isClaimed(key)) return false;
    const owner = this.process.shared(key);
    if (owner) this.process.mustRunAgain(owner);
    return true;
  }

  allows(target: Target): boolean {
    return this.allowed.has(target);
  }

  noteLookup(name: string, addresses: string[]): void {
    for (const address of addresses) if (!isThisMachine(address)) this.names.set(address, name);
  }

  /** Tells the user of traffic that the session does not hold. Returns the error to fail it with, if it may not leave. */
  check(target: Target, port: Port): Error | undefined {
    if (isInsideTool(port) || this.staysInRun(target)) return undefined;
    const named = { ...target, host: this.names.get(target.host) ?? target.host };
    if (this.allowed.has(target) || this.allowed.has(named)) return undefined;

    const address = addressOf(named);
    if (this.ignored.has(target) || this.ignored.has(named)) {
      const isSent = port.unrecorded("telemetry") === "allow";
      return isSent ? undefined : Object.assign(new Error(`Replay sends nothing to ${address}.`), { code: SWALLOWED });
    }
    const traffic = `${TRAFFIC[target.transport]} ${address}`;
    const allow = option("allowHost", address);
    if (port.unrecorded("connection") === "block" && !port.runsEffects) {
      const message = `Replay blocked the agent's ${traffic}.`;
      port.blocked(address, `${message} To let it through, add: ${allow}`);
      return Object.assign(new Error(message), { code: "ERR_REWIND_BLOCKED" });
    }
    const remedy = `Replay will block it unless you wrap it in a tool or add: ${allow}`;
    if (!this.isFirstTo(named)) return undefined;
    const message = `The agent's ${traffic} is not recorded. ${remedy}`;
    // The warning shows at once, which matters for a server and in the library.
    if (!port.runsEffects) port.warn(message);
    port.gap(message);
    return undefined;
  }

  private staysInRun(target: Target): boolean {
    if (target.transport === "dns") return isThisMachine(target.host);
    return this.hasServer(target) || (target.transport === "unix" && TOOL_PIPE.test(target.host));
  }

  /** A connection and the look-up that goes with it are one warning, whichever comes first. */
  private isFirstTo({ transport, host }: Target): boolean {
    const lookup = `dns ${host}`;
    if (this.warned.has(lookup) || (transport === "dns" && this.warned.has(host))) return false;
    this.warned.add(transport === "dns" ? lookup : host);
    return true;
  }
}

const LOOPBACKS = ["127.0.0.1", "::1"];
const EVERY_INTERFACE = ["0.0.0.0", "::"];

let machineAddresses: string[] | undefined;

function isThisMachine(host: string): boolean {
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
