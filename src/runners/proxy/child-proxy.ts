/**
 * The launcher's proxy for the model calls of the agent's commands. The agent cannot serve it, since `spawnSync` blocks
 * its event loop. Most runs never use it, so until the first connection it is only a listening socket.
 */

import { once } from "node:events";
import net from "node:net";
import { messageOf } from "../../base/errors.js";
import { warnUser } from "../../base/tell-user.js";
import { serverKey } from "../../boundaries/guard/target.js";
import type { Channel } from "../command/channel.js";
import { pidsWithVariable } from "../command/process-tree.js";
import type { RecordTarget } from "../track-file.js";
import type { ChildCalls } from "./child-calls.js";
import { digest, readRoutes, type Target, writeAddress } from "./child-routes.js";

const HOST = "127.0.0.1";

export interface ChildProxy {
  server: net.Server;
  /** Ends the tracks. If a command that was pointed at the proxy is still running, it gives where its calls must go. */
  close(): Promise<Record<string, Target> | undefined>;
}

/** Nothing where no socket can be opened. The commands then call their providers directly. */
export async function startChildProxy(
  channel: Channel,
  into: RecordTarget,
  env: NodeJS.ProcessEnv,
): Promise<ChildProxy | undefined> {
  const sockets = new Set<net.Socket>();
  let calls: Promise<ChildCalls> | undefined;
  const server = net.createServer({ pauseOnConnect: true, noDelay: true }, async (socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
    calls ??= import("./child-calls.js").then(({ ChildCalls }) => new ChildCalls(channel, into, env));
    (await calls).server.emit("connection", socket);
    socket.resume();
  });
  try {
    await once(server.listen(0, HOST), "listening");
  } catch (error) {
    warnUser(`model calls that commands make are not recorded: ${messageOf(error)}`);
    return undefined;
  }
  const { port } = server.address() as net.AddressInfo;
  writeAddress(channel.folder, { origin: `http://${HOST}:${port}`, knownValues: Object.values(env).map(digest) });
  // As one of the run's own servers, so that a Node process under a command does not record the same calls again.
  channel.claim(serverKey({ transport: "tcp", host: HOST, port }));

  async function close() {
    server.close();
    const routes = Object.entries(readRoutes(channel.folder));
    const isInUse = routes.length > 0 && pidsWithVariable(`//${HOST}:${port}/`).length > 0;
    const closeSockets = () => [...sockets].map((socket) => socket.destroy());
    if (!isInUse) closeSockets();
    await (await calls)?.end();
    closeSockets();
    const targets = routes.map(([token, { vendor, origin, trusted }]) => [token, { vendor, origin, trusted }]);
    return isInUse ? Object.fromEntries(targets) : undefined;
  }
  return { server, close };
}
