import { portForCall } from "../../engine/port.js";
import type { Boundary, BoundaryHost } from "../boundary.js";
import { captureRequest } from "./capture-request.js";
import { type AddRequest, http } from "./node-http.js";

const patched = new WeakSet<object>();

/**
 * Captures `node:http` and `node:https`. Some proxy agents, the one in axios among them, do not extend `http.Agent`, so
 * each agent is patched when a request in a run first takes it.
 */
export const nodeHttp: Boundary = {
  name: "node:http",
  level: "always",
  install(host) {
    host.patch(http.ClientRequest.prototype as { agent?: unknown }, "agent", {
      set(agent: unknown) {
        Object.defineProperty(this, "agent", { value: agent, writable: true, enumerable: true, configurable: true });
        if (isAgent(agent) && !patched.has(agent) && Object.isExtensible(agent) && portForCall())
          patchAgent(agent, host);
      },
    });
  },
};

function isAgent(value: unknown): value is { addRequest: AddRequest } {
  return typeof (value as { addRequest?: unknown } | null | undefined)?.addRequest === "function";
}

function patchAgent(agent: { addRequest: AddRequest }, host: BoundaryHost): void {
  patched.add(agent);
  const own = Object.hasOwn(agent, "addRequest") ? agent.addRequest : undefined;
  const connect: AddRequest = (...args) => (own ?? Object.getPrototypeOf(agent).addRequest).apply(agent, args);
  host.patch(agent, "addRequest", () => (request, options, ...rest) => {
    const port = portForCall();
    // An agent may hand a request on to another, and the first has already decided.
    if (!port || Reflect.get(request, "agent") !== agent) return connect(request, options, ...rest);
    captureRequest({ request, options, agent, connect }, port);
  });
}
