import { randomUUID } from "node:crypto";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect } from "chai";
import { agentProject, FETCH_ASK, roundTrip, succeeded } from "../support/agent.js";
import { rewindInProcess, start, tempDir } from "../support/cli.js";
import { effectsOf, toolNames } from "../support/effects.js";
import { MCP_CLIENT, MCP_SERVER } from "../support/mcp-server.js";
import { answerModel, nonce, startProvider, startServer } from "../support/servers.js";

/** The official server beside a model. `lines` are what its tool has appended. */
async function startMcp(options) {
  const [lines, sessions] = [[], new Map()];
  const open = async () => {
    const server = new Server({ name: "files", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: [{ name: "append", inputSchema: { type: "object" } }],
    }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification, requestId }) => {
      const { progressToken } = params._meta ?? {};
      if (progressToken !== undefined)
        await sendNotification({
          method: "notifications/progress",
          params: { progressToken, progress: Math.random() },
        });
      if (params.name === "ask")
        return {
          content: [
            (await server.createMessage({ messages: [], maxTokens: 5 }, { relatedRequestId: requestId })).content,
          ],
        };
      if (params.name !== "append") throw Object.assign(new Error("no such tool"), { code: -32602 });
      lines.push(params.arguments.line);
      return { content: [{ type: "text", text: nonce() }] };
    });
    const onsessioninitialized = (id) => sessions.set(id, transport);
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized,
      ...options,
    });
    await server.connect(transport);
    return transport;
  };
  const server = await startServer(async (request, response) => {
    if (request.url !== "/mcp") return answerModel(request, response);
    const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await open());
    await transport.handleRequest(request, response, request.body.length > 0 ? JSON.parse(request.body) : undefined);
  });
  return { ...server, lines };
}

const CONNECTED = `${MCP_CLIENT}${FETCH_ASK}
  import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
  client.onerror = client.onclose = undefined;
  await client.connect(new StreamableHTTPClientTransport(new URL(process.env.SERVER_URL + "/mcp")));`;
const APPENDS = `console.log(await call("append", "first"), await call("append", await ask("What next?"))); await client.close();`;
const KINDS = {
  "streams of events": {},
  "plain JSON": { enableJsonResponse: true },
  "no session": { sessionIdGenerator: undefined },
};

describe("MCP over HTTP", () => {
  it("serves results, errors, progress and the server's own requests as tool steps", async () => {
    const { agent, stdout } = await roundTrip(
      `${CONNECTED}
      client.setRequestHandler(types.CreateMessageRequestSchema, async () =>
        ({ role: "assistant", model: "m", content: { type: "text", text: await ask("sample") } }));
      console.log((await client.listTools()).tools[0].name);
      console.log(await call("append", "one", { onprogress: ({ progress }) => console.log("progress", progress) }));
      console.log(await Promise.all([call("ask"), call("missing")]));
      await client.close();`,
      await startMcp(),
    );
    for (const text of ["progress 0.", "You said sample", "-32602"]) expect(stdout).to.include(text);
    expect(await toolNames(agent)).to.include.members(["mcp:initialize", "mcp:tools/list", "append", "ask"]);
  });

  for (const [kind, options] of Object.entries(KINDS)) {
    it(`makes a fork's new call only when asked, and no other, on a server with ${kind}`, async () => {
      const server = await startMcp(options);
      const { agent } = await roundTrip(CONNECTED + APPENDS, server);
      expect(await agent.fork(["--response", "new"])).to.include({ code: 3 });
      expect(server.lines).to.have.length(2);
      succeeded(await agent.fork(["--response", "new", "--tool-miss", "live"]));
      expect(server.lines.slice(2)).to.eql(["new"]);
    });
  }

  it("replays the turns of a server that connected one client as it started", async () => {
    const server = await startMcp();
    const handler = `${CONNECTED} export { client }; export const handle = (text) => call("append", text);`;
    const source = `import { withSession } from "rewind-otel";
      import { client, handle } from "./handler.mjs";
      for (const input of ["one", "two"]) console.log(await withSession("s", { input }, handle));
      await client.close();`;
    const { cwd } = agentProject(source, server, { files: { "handler.mjs": handler } });
    const recorded = succeeded(await start(process.execPath, ["agent.mjs"], { cwd, env: server.env }).done);
    const requests = server.requests.length;
    const replayed = await rewindInProcess(["replay", "s", "--handler", "handler.mjs#handle"], {
      cwd,
      env: server.env,
    });
    expect([succeeded(replayed), server.requests.length]).to.eql([recorded, requests]);
  });
});

describe("MCP over stdio in a fork", () => {
  it("starts the server for a new call when asked, and repeats no earlier call", async () => {
    const source = `${MCP_CLIENT}${FETCH_ASK} await connect("node", "server.mjs"); ${APPENDS}`;
    const server = MCP_SERVER.replace('appendFileSync("effects"', "appendFileSync(process.argv[2]");
    const agent = agentProject("", await startProvider(), { files: { "server.mjs": server } });
    const log = { cwd: tempDir() };
    agent.edit(source.replace('"server.mjs"', `"server.mjs", "${log.cwd}/effects"`));
    succeeded(await agent.record());
    expect(await agent.fork(["--response", "new"])).to.include({ code: 3 });
    expect(effectsOf(log)).to.eql(["append", "append", "start"]);
    expect(succeeded(await agent.fork(["--response", "new", "--tool-miss", "live"]))).to.match(/ new 0\./);
    expect(effectsOf(log)).to.eql(["append", "append", "append", "start", "start"]);
  });
});
