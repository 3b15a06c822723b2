import { setMaxListeners } from "node:events";
import type { Readable, Writable } from "node:stream";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { PROGRAM } from "../base/command-line.js";
import { ownVersion } from "../base/own-files.js";
import { counted } from "../base/quantities.js";
import { answer } from "./answer.js";
import { HeldResults } from "./held-results.js";
import { instructionsFor } from "./instructions.js";
import type { ServerSettings } from "./settings.js";
import { toolsFor } from "./tools.js";

/** Some clients give a call up unless they hear of it. */
const PROGRESS_MS = 2000;

/** Serves until the client goes away or `stop` resolves, and then stops each call that is under way and waits for it. */
export async function serveMcp(settings: ServerSettings, input: Readable, output: Writable, stop: Promise<void>) {
  const version = ownVersion();
  const tools = toolsFor(settings);
  const served = { settings, tools, results: new HeldResults(settings.pageBytes) };
  const options = { capabilities: { tools: {} }, instructions: instructionsFor(settings) };
  const server = new Server({ name: PROGRAM, version }, options);
  const underWay = new Set<Promise<unknown>>();
  // Each running agent has listeners of its own, and Node takes more than ten for a leak.
  setMaxListeners(0, process);

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [...tools.values()].map((tool) => tool.listing) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const tool = tools.get(params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `The tools are: ${[...tools.keys()].join(", ")}.`);
    const progressToken = params._meta?.progressToken;
    let [progress, runs] = [0, 0];
    const notify = () => {
      if (progressToken === undefined) return;
      const update = { progressToken, progress: ++progress, message: `${counted(runs, "run")} of the agent ended` };
      sendNotification({ method: "notifications/progress", params: update }).catch(() => {});
    };
    const timer = setInterval(notify, PROGRESS_MS);
    const answering = answer({ tool, input: params.arguments, signal, onAgentEnd: () => runs++ }, served);
    underWay.add(answering);
    return answering.finally(() => {
      clearInterval(timer);
      underWay.delete(answering);
    });
  });

  // The SDK's transport does not notice that its streams have closed.
  const gone = new Promise<void>((resolve) => {
    server.onclose = resolve;
    input.once("end", resolve).once("error", resolve);
    output.on("error", resolve);
  });
  await server.connect(new StdioServerTransport(input, output));
  await Promise.race([gone, stop]);
  // This aborts the signal of each call.
  await server.close();
  await Promise.allSettled(underWay);
  input.destroy();
}
