import { option } from "../../base/advice.js";
import type { AgentProcess, Port } from "../../engine/port.js";
import { AllowedHosts } from "./allowed-hosts.js";
import { isThisMachine, OwnServers } from "./own-servers.js";
import { addressOf, type Target, targetOfUrl } from "./target.js";

/** The pipes through which tsx and the VS Code debugger reach the process that they started. */
const TOOL_PIPE = /[\\/]tsx-[^\\/]+[\\/]\d+\.pipe$|[\\/]node-cdp\.[^\\/]+$/;
const TRAFFIC = { tcp: "connection to", unix: "connection to", udp: "UDP traffic to", dns: "DNS look-up of" };

export function networkOf(port: Port): RunNetwork {
  return port.stateFor("network", () => new RunNetwork(port.allowHosts, port.process));
}

/** A server that the run itself started runs again on replay, so calls to it are not steps. */
export function isOwnServer(url: URL, port: Port): boolean {
  return networkOf(port).servers.has(targetOfUrl(url));
}

/** A tool's body runs only when it is meant to be live, and replay serves it whole. */
export function isInsideTool(port: Port): boolean {
  return port.tool !== undefined || port.process?.insideTool === true;
}

/** What a run may do with traffic that is not captured. */
export class RunNetwork {
  readonly servers: OwnServers;
  private readonly allowed: AllowedHosts;
  private readonly warned = new Set<string>();
  /** Some clients look a name up themselves, and then connect to the address. */
  private readonly names = new Map<string, string>();

  constructor(allowHosts: readonly string[], process?: AgentProcess) {
    this.servers = new OwnServers(process);
    this.allowed = new AllowedHosts(allowHosts);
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
    const traffic = `${TRAFFIC[target.transport]} ${address}`;
    const allow = option("allowHost", address);
    if (port.unrecorded("connection") === "block") {
      const message = `Replay blocked the agent's ${traffic}.`;
      port.blocked(address, `${message} To let it through, add: ${allow}`);
      return Object.assign(new Error(message), { code: "ERR_REWIND_BLOCKED" });
    }
    if (this.isFirstTo(named))
      port.warn(
        `The agent's ${traffic} is not recorded. Replay will block it unless you wrap it in a tool or add: ${allow}`,
      );
    return undefined;
  }

  private staysInRun(target: Target): boolean {
    if (target.transport === "dns") return isThisMachine(target.host);
    return this.servers.has(target) || (target.transport === "unix" && TOOL_PIPE.test(target.host));
  }

  /** A connection and the look-up that goes with it are one warning, whichever comes first. */
  private isFirstTo({ transport, host }: Target): boolean {
    const lookup = `dns ${host}`;
    if (this.warned.has(lookup) || (transport === "dns" && this.warned.has(host))) return false;
    this.warned.add(transport === "dns" ? lookup : host);
    return true;
  }
}
