import { syncBuiltinESMExports } from "node:module";
import type { Run } from "../../engine/run.js";
import { installOnce } from "../../engine/scope.js";
import { currentLineage, INSIDE_TOOL } from "../../runners/preload/identity.js";
import { guardLookups } from "./dns.js";
import { divertGrpcTelemetry } from "./grpc-telemetry.js";
import { guardPooledSockets } from "./pooled-sockets.js";
import { type NetworkOptions, RunNetwork, setNetwork } from "./run-network.js";
import { guardSockets } from "./sockets.js";
import { guardDatagrams } from "./udp.js";

export interface GuardOptions extends Pick<NetworkOptions, "channel" | "allowHosts"> {
  /** The run that these options are for. Default: every run of this process that has none of its own. */
  run?: Run;
}

/** Watches the traffic that is not captured: a warning on record, an error on replay. Outside a run it passes through. */
export function installNetworkGuard({ run, channel, allowHosts }: GuardOptions = {}): void {
  const insideTool = channel !== undefined && currentLineage().includes(INSIDE_TOOL);
  setNetwork(new RunNetwork({ channel, allowHosts, insideTool }), run);
  installGuard();
}

export function installGuard(): void {
  installOnce("network", () => {
    guardSockets();
    guardPooledSockets();
    guardDatagrams();
    guardLookups();
    divertGrpcTelemetry();
    // Else `import { lookup } from "node:dns"` would keep the original.
    syncBuiltinESMExports();
  });
}
