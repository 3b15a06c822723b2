import type { EventEmitter } from "node:events";
import type { AddressInfo } from "node:net";
import path from "node:path";
import type { Scope } from "../../engine/scope.js";
import { networkOf } from "./run-network.js";
import { plainHost, type Target } from "./target.js";

interface Listener extends EventEmitter {
  address(): AddressInfo | string | null;
}

/** Counts a server as the run's own while it listens. Not one that a tool starts: on replay it will not be there. */
export function noteListening(server: Listener, transport: "tcp" | "udp", scope: Scope): void {
  const network = networkOf(scope.run);
  if (network.isInsideTool(scope)) return;
  // First in line, because the agent's own listener may call the server at once.
  server.prependOnceListener("listening", () => {
    const bound = server.address();
    if (!bound) return;
    const target: Target =
      typeof bound === "string"
        ? { transport: "unix", host: path.resolve(bound) }
        : { transport, host: plainHost(bound.address), port: bound.port };
    server.prependOnceListener("close", network.servers.add(target));
  });
}
