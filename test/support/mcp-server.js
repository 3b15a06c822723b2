import { EFFECT } from "./effects.js";

/** The source of a server on the official SDK. Starting it is an effect, and so is each call of `append`. */
export const MCP_SERVER = `${EFFECT}
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
effect("start");
if (process.env.SERVER_URL) await fetch(process.env.SERVER_URL + "/at-start");
const server = new Server({ name: "files", version: "1" }, { capabilities: { tools: {}, logging: {} } });
const text = (text) => ({ content: [{ type: "text", text: text + " " + Math.random() }] });
const inputSchema = { type: "object", properties: { line: { type: "string" } }, required: ["line"], additionalProperties: false };
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "append", description: "Appends", inputSchema }] }));
server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
  const progressToken = params._meta?.progressToken;
  if (progressToken !== undefined) {
    await extra.sendNotification({ method: "notifications/progress", params: { progressToken, progress: Math.random() } });
    await server.ping();
  }
  if (params.name === "hang") return new Promise(() => {});
  if (params.name === "crash") process.exit(7);
  if (params.name === "ask") {
    await server.sendLoggingMessage({ level: "info", data: "asking ☀" + Math.random() });
    return text((await server.createMessage({ messages: [], maxTokens: 5 })).content.text);
  }
  if (params.name !== "append") throw Object.assign(new Error("no such tool"), { code: -32602, data: { at: Math.random() } });
  effect("append");
  return text(params.arguments.line);
});
await server.connect(new StdioServerTransport());
`;

/** Puts the official `client`, `connect(command, ...args)` and `call(name, line)` in an agent's scope. */
export const MCP_CLIENT = `import { wrapTool } from "rewind-otel";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
const client = new Client({ name: "agent", version: "1" }, { capabilities: { sampling: {} } });
client.onclose = () => console.log("closed");
client.onerror = (error) => console.log("error", error.message);
const connect = (command, ...args) => client.connect(new StdioClientTransport({ command, args }));
const call = (name, line, options) => client.callTool({ name, arguments: { line } }, undefined, options)
  .then(({ content }) => content[0].text, ({ code, message, data }) => ({ code, message, data }));
`;
