import type { ClientRequest } from "node:http";
import { installOnce, scopeForCall } from "../../engine/scope.js";
import { captureRequest } from "./capture-request.js";
import { type AddRequest, http } from "./node-http.js";

const wrapped = new WeakSet<object>();

/**
 * Captures `node:http` and `node:https` for good. Outside a run they pass through. Some proxy agents, the one in axios
 * among them, do not extend `http.Agent`: so each agent is wrapped when a request in a run first takes it.
 */
export function installNodeHttp(): void {
  installOnce("node:http", () => {
    Object.defineProperty(http.ClientRequest.prototype, "agent", {
      configurable: true,
      set(this: ClientRequest, agent: unknown) {
        Object.defineProperty(this, "agent", { value: agent, writable: true, enumerable: true, configurable: true });
        if (isAgent(agent) && !wrapped.has(agent) && scopeForCall()) wrapAgent(agent);
      },
    });
  });
}

function isAgent(value: unknown): value is { addRequest: AddRequest } {
  return typeof (value as { addRequest?: unknown } | null | undefined)?.addRequest === "function";
}

function wrapAgent(agent: { addRequest: AddRequest }): void {
  wrapped.add(agent);
  const own = Object.hasOwn(agent, "addRequest") ? agent.addRequest : undefined;
  const addRequest: AddRequest = (request, options, ...rest) => {
    const connect: AddRequest = (...args) => (own ?? Object.getPrototypeOf(agent).addRequest).apply(agent, args);
    const scope = scopeForCall();
    // An agent may hand a request on to another, and the first has already decided.
    if (!scope || Reflect.get(request, "agent") !== agent) return connect(request, options, ...rest);
    captureRequest({ request, options, agent, connect }, scope);
  };
  Reflect.defineProperty(agent, "addRequest", { value: addRequest, writable: true, configurable: true });
}
