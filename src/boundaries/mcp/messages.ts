import { isObject, parseJson } from "../../base/json.js";

export type RequestId = string | number;

/** One JSON-RPC message: a request has `method` and `id`, a notification only `method`, and a response only `id`. */
export interface Message {
  jsonrpc: "2.0";
  id?: RequestId;
  method?: string;
  params?: Record<string, unknown>;
  result?: unknown;
  error?: Record<string, unknown>;
}

export function parseMessage(line: string): Message | undefined {
  const value = parseJson(line);
  return isObject(value) && value.jsonrpc === "2.0" ? (value as unknown as Message) : undefined;
}

/** Language servers and other protocols over JSON-RPC also open with `initialize`, but give no dated version. */
export function opensMcp({ method, params }: Message): boolean {
  if (method === "initialize") return typeof params?.protocolVersion === "string";
  return method === "server/discover" || "io.modelcontextprotocol/protocolVersion" in metaOf(params);
}

export function answersOpening({ result }: Message): boolean {
  return isObject(result) && (typeof result.protocolVersion === "string" || Array.isArray(result.supportedVersions));
}

export function metaOf(params: Message["params"]): Record<string, unknown> {
  return isObject(params?._meta) ? params._meta : {};
}
