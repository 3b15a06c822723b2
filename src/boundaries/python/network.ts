/** Python's sockets, and whatever else it does that is not captured. */
import { isIP } from "node:net";
import path from "node:path";
import { isInsideTool, networkOf } from "../guard/run-network.js";
import { plainHost, type Target } from "../guard/target.js";
import { errorReply, type Handlers, type Message } from "./remote-call.js";

export const network: Handlers = {
  connect(message, { port }) {
    const target = targetOf(message);
    const error = target.transport === "dns" && isIP(target.host) ? undefined : networkOf(port).check(target, port);
    return error && errorReply(error);
  },
  listen: (message, { port }) => void (isInsideTool(port) || networkOf(port).addServer(targetOf(message))),
  found: ({ host, addresses }, { port }) => void networkOf(port).noteLookup(plainHost(host), addresses),
  unserved: ({ actual, why }, { port }) => void (isInsideTool(port) || port.cannotServe(actual, why)),
};

function targetOf({ transport, host, port }: Message): Target {
  return { transport, host: transport === "unix" ? path.resolve(host) : plainHost(host), port: port ?? undefined };
}
