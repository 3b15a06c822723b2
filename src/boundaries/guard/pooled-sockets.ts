import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";
import { currentScope } from "../../engine/scope.js";
import { networkOf } from "./run-network.js";
import { targetOfUrl } from "./target.js";

interface UndiciRequest {
  origin: string | URL;
}

/**
 * A client that kept the real `fetch` can reuse a connection from before the run, so no `connect` shows it. Undici
 * announces each request in its caller's context, and again just before it writes: the socket is destroyed there.
 */
export function guardPooledSockets(): void {
  const refused = new WeakMap<UndiciRequest, Error>();
  subscribe("undici:request:create", (message) => {
    const { request } = message as { request: UndiciRequest };
    const scope = currentScope();
    if (!scope || !URL.canParse(String(request.origin))) return;
    const error = networkOf(scope.run).check(targetOfUrl(new URL(request.origin)), scope);
    if (error) refused.set(request, error);
  });
  subscribe("undici:client:sendHeaders", (message) => {
    const { request, socket } = message as { request: UndiciRequest; socket: Socket };
    if (refused.has(request)) socket.destroy(refused.get(request));
  });
}
