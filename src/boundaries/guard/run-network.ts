import type { Run } from "../../engine/run.js";
import type { Scope } from "../../engine/scope.js";
import type { Channel } from "../../runners/command/channel.js";
import { AllowedHosts } from "./allowed-hosts.js";
import { isThisMachine, OwnServers } from "./own-servers.js";
import { addressOf, type Target } from "./target.js";

/** The pipes through which tsx and the VS Code debugger reach the process that they started. */
const TOOL_PIPE = /[\\/]tsx-[^\\/]+[\\/]\d+\.pipe$|[\\/]node-cdp\.[^\\/]+$/;
const TRAFFIC = { tcp: "connection to", unix: "connection to", udp: "UDP traffic to", dns: "DNS look-up of" };

export interface NetworkOptions {
  /** Shares the run's servers with its other processes. */
  channel?: Channel;
  allowHosts?: readonly string[];
  /** Whether a tool started this whole process. */
  insideTool?: boolean;
}

/** What a run may do with traffic that is not captured. */
export class RunNetwork {
  readonly servers: OwnServers;
  private readonly allowed: AllowedHosts;
  private readonly warned = new Set<string>();
  /** Some clients look a name up themselves, and then connect to the address. */
  private readonly names = new Map<string, string>();

  constructor(private readonly options: NetworkOptions = {}) {
    this.servers = new OwnServers(options.channel);
    this.allowed = new AllowedHosts(options.allowHosts);
  }

  /** A tool's body runs only when it is meant to be live, and replay serves it whole. */
  isInsideTool(scope: Scope): boolean {
    return scope.tool !== undefined || this.options.insideTool === true;
  }

  noteLookup(name: string, addresses: string[]): void {
    for (const address of addresses) if (!isThisMachine(address)) this.names.set(address, name);
  }

  /** Tells the user of traffic that the session does not hold. Returns the error to fail it with, if it may not leave. */
  check(target: Target, scope: Scope): Error | undefined {
    if (this.isInsideTool(scope) || this.staysInRun(target)) return undefined;
    const named = { ...target, host: this.names.get(target.host) ?? target.host };
    if (this.allowed.has(target) || this.allowed.has(named)) return undefined;

    const address = addressOf(named);
    const traffic = `${TRAFFIC[target.transport]} ${address}`;
    const { run } = scope;
    if (run.player && !run.fork?.isLive) {
      const message = `Replay blocked the agent's ${traffic}. To let it through, add: --allow-host ${address}`;
      run.blocked(address, message);
      return Object.assign(new Error(message), { code: "ERR_REWIND_BLOCKED" });
    }
    if (this.isFirstTo(named)) {
      run.warn(
        `The agent's ${traffic} is not recorded. Replay will block it unless you wrap it in a tool or add: --allow-host ${address}`,
      );
    }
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

interface Networks {
  ofProcess?: RunNetwork;
  ofRun: WeakMap<Run, RunNetwork>;
}

// On a global symbol, because the wrappers may have been installed by another copy of the package.
const KEY = Symbol.for("rewind-otel.networks.v1");
const holder = globalThis as { [KEY]?: Networks };
holder[KEY] ??= { ofRun: new WeakMap() };
const networks = holder[KEY];

export function setNetwork(network: RunNetwork, run?: Run): RunNetwork {
  if (run) networks.ofRun.set(run, network);
  else networks.ofProcess = network;
  return network;
}

export function networkOf(run: Run): RunNetwork {
  return (
    networks.ofRun.get(run) ??
    (run.location ? networks.ofProcess : undefined) ??
    setNetwork(new RunNetwork({ allowHosts: run.options.allowHosts }), run)
  );
}
