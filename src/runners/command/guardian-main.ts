/** What the guardian runs when the launcher has died, or has handed it the proxy. */
import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { readRoutes } from "../proxy/child-routes.js";
import { forwardingServer } from "../proxy/forward.js";
import { Channel, removeFolder } from "./channel.js";
import { type Leftovers, orphansOf } from "./guardian.js";
import { killTrees, livePids, pidsWithVariable } from "./process-tree.js";

const POLL_MS = 500;
const PROXY_SOCKET = 3;

const [folder = "", leftovers, hasProxy] = process.argv.slice(2);
const channel = new Channel(folder);
let targets = JSON.parse((await text(process.stdin)) || "{}");
const currentTargets = () => (targets = { ...targets, ...readRoutes(folder) });

if (leftovers !== "keep") killTrees([...livePids(channel), ...orphansOf(channel, leftovers as Leftovers)]);
const origin = hasProxy ? await serveProxy() : undefined;

// An agent that is being recorded runs on without the launcher, and writes for as long as the channel is open.
while (livePids(channel).length > 0) await sleep(POLL_MS);
currentTargets();
channel.close();
removeFolder(`${folder}-closed`);

// A process shows no environment while it starts a program, so one look is not enough.
for (let misses = 0; origin && misses < 2; await sleep(POLL_MS))
  misses = pidsWithVariable(origin).length > 0 ? 0 : misses + 1;
process.exit();

async function serveProxy(): Promise<string> {
  const forwarding = forwardingServer(currentTargets);
  const server = net.createServer((socket) => forwarding.emit("connection", socket));
  await once(server.listen({ fd: PROXY_SOCKET }), "listening");
  const { address, port } = server.address() as net.AddressInfo;
  return `//${address}:${port}/`;
}
