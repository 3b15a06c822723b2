/** MCP's messages, and the steps that its requests are, on any transport. */
import { asObject, isObject, parseJson } from "../../base/json.js";
import { type Invocation, type Port, rememberStartUp } from "../../engine/port.js";

/** One JSON-RPC message: a request has `method` and `id`, a notification only `method`, and a response only `id`. */
export interface Message {
  jsonrpc: "2.0";
  id?: string | number;
  method?: string;
  params?: Record<string, unknown>;
  result?: unknown;
  error?: Record<string, unknown>;
}

export const INITIALIZED: Message = { jsonrpc: "2.0", method: "notifications/initialized" };
/** What a client asks once, as it connects. */
const DISCOVERY = /^(initialize|server\/discover|logging\/setLevel|(tools|prompts)\/list)$/;

export function parseMessage(line: string): Message | undefined {
  const value = parseJson(line);
  return isObject(value) && value.jsonrpc === "2.0" ? (value as unknown as Message) : undefined;
}

/** Language servers and other protocols over JSON-RPC also open with `initialize`, but give no dated version. */
export function opensMcp({ method, params }: Message): boolean {
  if (method === "initialize") return typeof params?.protocolVersion === "string";
  return method === "server/discover" || "io.modelcontextprotocol/protocolVersion" in asObject(params?._meta);
}

export function answersOpening({ result }: Message): boolean {
  return isObject(result) && (typeof result.protocolVersion === "string" || Array.isArray(result.supportedVersions));
}

/**
 * Makes a request a step, and gives its result. `server` says which server it goes to: as the step shows it, and in a way
 * that is the same in every process. Request ids and progress tokens are not compared, since replay skips some requests.
 */
export function requestStep(
  port: Port,
  request: Message,
  server: { label: string | number; address: string },
  live: () => Promise<unknown>,
): Promise<unknown> {
  const { method = "", params: { _meta, ...params } = {} } = request;
  const call: Invocation =
    method === "tools/call"
      ? { kind: "tool", name: String(params.name), input: params.arguments ?? {} }
      : { kind: "tool", name: `mcp:${method}`, input: { server: server.label, params } };
  const key = discoveryKey(server.address, request);
  const remembered = key && port.isReplaying && !port.expects(call) && port.startUpAnswer(key);
  if (remembered) return Promise.resolve(parseJson(remembered));
  const result = Promise.resolve(port.invoke({ ...call, traits: key ? ["setup"] : undefined }, live));
  if (port.isShared) result.then((value) => rememberDiscovery(server.address, request, value), Boolean);
  return result;
}

/** A server's turns share a client that connected before any of them, and a handler's module will connect again. */
export function rememberDiscovery(address: string, request: Message, result: unknown): void {
  const key = discoveryKey(address, request);
  if (key && result !== undefined) rememberStartUp(key, JSON.stringify(result));
}

export function isDiscovery({ method = "" }: Message): boolean {
  return DISCOVERY.test(method);
}

function discoveryKey(address: string, request: Message): string | undefined {
  return isDiscovery(request) ? `mcp ${address} ${request.method} ${request.params?.cursor ?? ""}`.trim() : undefined;
}
