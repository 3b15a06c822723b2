import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { allText } from "../support/cli.js";
import { EFFECT, effectsOf, runsOnce, toolNames } from "../support/effects.js";
import { MCP_CLIENT, MCP_SERVER } from "../support/mcp-server.js";
import { startProvider } from "../support/servers.js";

const files = { "server.mjs": MCP_SERVER };

describe("MCP over stdio", () => {
  it("serves results, errors, notifications and the server's own requests, and never starts the server", async () => {
    const source = `${ASK}${MCP_CLIENT}
      client.setNotificationHandler(types.LoggingMessageNotificationSchema, ({ params }) => console.log(params.data));
      client.setRequestHandler(types.CreateMessageRequestSchema, async () =>
        ({ role: "assistant", model: "m", content: { type: "text", text: await ask("sample") } }));
      await connect(process.execPath, process.cwd() + "/server.mjs");
      console.log((await client.listTools()).tools[0].name);
      console.log(await wrapTool("outer", async () => [await call("append", "in", { onprogress() {} }), await call("ask")])());
      console.log(await call("append", "one", { onprogress: ({ progress }) => console.log("progress", progress) }));
      console.log(await Promise.all([call("ask"), call("missing"), call("hang", "", { timeout: 50 })]));
      await (await import("node:fs/promises")).readFile("server.mjs");
      console.log("closing");
      await client.close();`;
    const agent = agentProject(source, await startProvider(), { files });
    const { stdout } = await runsOnce(agent, ["start", "append", "append"], { replays: 3 });
    for (const text of ["progress 0.", "asking ☀", "You said sample", "-32602", "timed out", "closing\nclosed"])
      expect(stdout).to.include(text);
    expect(stdout).not.to.match(/^error/m);
    expect(await toolNames(agent)).to.include.members(["mcp:initialize", "mcp:tools/list", "outer", "append"]);

    agent.edit(source.replace('"one"', '"two"'));
    expect((await agent.replay()).stderr).to.include("[-one-]{+two+}");
    agent.edit(source.replace('"/server.mjs"', '"/server.mjs", "--other"'));
    expect(await agent.replay()).to.include({ code: 3 });
    expect(effectsOf(agent)).to.deep.equal(["append", "append", "start"]);
  });

  it("replays a server that is missing, one that crashes, and one that is never closed", async () => {
    const agent = agentProject(
      `${MCP_CLIENT}
      const closed = () => new Promise((resolve) => (client.onclose = resolve));
      await Promise.all([closed(), connect("no-such-program", "--token", "hunter" + 22).catch(({ code }) => console.log(code))]);
      await connect("sh", "-c", "echo banner; node server.mjs");
      console.log(await call("crash"));
      await connect("node", "server.mjs");
      console.log(await call("append", "last"));
      process.exit(0);`,
      undefined,
      { files },
    );
    const { stdout } = await runsOnce(agent, ["start", "start", "append"]);
    expect(stdout).to.include("ENOENT").and.include("banner").and.include("Connection closed");
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("hunter22");
  });

  it("knows a hand-written client by its handshake, and leaves other children alone", async () => {
    const source = `import { spawn } from "node:child_process";
      import { once } from "node:events";
      import { createInterface } from "node:readline";
      const talk = async (script, ...requests) => {
        const child = spawn("node", script.split(" "));
        const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
        for (const [method, params] of requests) {
          child.stdin.write(JSON.stringify({ jsonrpc: "2.0", id: process.pid, method, params }) + "\\n");
          const { id, ...rest } = JSON.parse((await lines.next()).value);
          console.log(id === process.pid, rest.result ?? rest.method);
        }
        child.kill();
        console.log(await once(child, "close"), child.signalCode, child.kill());
      };
      const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "mine", version: "1" } };
      await talk("server.mjs", ["initialize", hello], ["tools/call", { name: "append", arguments: { line: "x" } }]);
      await talk("echo.mjs", ["initialize", { processId: 1 }]);`;
    const echo = `${EFFECT} effect("echo"); process.stdin.pipe(process.stdout);`;
    const agent = agentProject(source, await startProvider(), { files: { ...files, "echo.mjs": echo } });
    const recorded = await agent.record();
    expect(recorded.stdout, recorded.stderr).to.include("[ null, 'SIGTERM' ] SIGTERM false\ntrue initialize");
    const replayed = await agent.replay();
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout: recorded.stdout });
    expect(effectsOf(agent)).to.deep.equal(["append", "echo", "start"]);

    agent.edit(source.replace('"server.mjs"', '"server.mjs --other"'));
    expect(await agent.replay()).to.include({ code: 3 });
    expect(effectsOf(agent).filter((name) => name === "append")).to.have.length(1);
  });
});
