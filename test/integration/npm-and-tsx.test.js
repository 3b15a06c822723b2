import { expect } from "chai";
import { ASK, agentProject, roundTrip } from "../support/agent.js";
import { runsOnce } from "../support/effects.js";
import { MCP_CLIENT, MCP_SERVER } from "../support/mcp-server.js";
import { startProvider } from "../support/servers.js";

const HELLO = `${ASK} console.log(await ask("hello"));`;

describe("an agent under npm, tsx or source maps [both Nodes]", () => {
  it("works through npm start", async () => {
    const files = {
      "package.json": JSON.stringify({ scripts: { start: "node agent.mjs" } }),
      ".npmrc": "update-notifier=false",
    };
    const { stdout } = await roundTrip(HELLO, await startProvider(), { files, command: ["npm", "start"] });
    expect(stdout).to.include("You said hello");
  });

  it("works through npx tsx", async () => {
    const files = { "agent.mts": `${HELLO} const typed: number = 1;`, ".npmrc": "update-notifier=false" };
    const { stdout } = await roundTrip("", await startProvider(), {
      files,
      command: ["npx", "--offline", "tsx", "agent.mts"],
    });
    expect(stdout).to.include("You said hello");
  });

  it("replays clocks past added logging, though tsx puts a module on one line", async () => {
    const source = `${ASK}\nconst now: number = Date.now();\nconsole.log(await ask(String(now)));`;
    const options = { files: { "agent.mts": source }, command: ["node", "--import", "tsx", "agent.mts"] };
    const { agent, stdout } = await roundTrip("", await startProvider(), options);
    agent.edit(`console.error(Date.now());\n${source}`, "agent.mts");
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  for (const flags of [["--enable-source-maps"], ["--import", "tsx"]]) {
    it(`leave out our own draws under ${flags.join(" ")}, where our frames map to files outside dist/`, async () => {
      const source = `${ASK}\nconsole.log(await ask(String(Math.random())));`;
      const server = await startProvider();
      const plain = await roundTrip(source, server);
      const mapped = await roundTrip(source, server, { command: ["node", ...flags, "agent.mjs"] });
      const drawn = async ({ agent }) => (await agent.rewind("entropy", "s")).stdout.match(/[\w./-]+\.m?[jt]s\b/g);
      expect(await drawn(mapped))
        .to.deep.equal(await drawn(plain))
        .and.include("agent.mjs");
    });
  }

  for (const flags of [["--enable-source-maps"], ["--import", "tsx"]]) {
    it(`knows the official MCP client under ${flags.join(" ")}, which applies source maps to stack traces`, async () => {
      const source = `${MCP_CLIENT}
      await connect("node", "server.mjs");
      console.log(await call("append", "one"));
      await client.close();`;
      const files = { "server.mjs": MCP_SERVER };
      const agent = agentProject(source, undefined, { files, command: ["node", ...flags, "agent.mjs"] });
      await runsOnce(agent, ["start", "append"]);
      // A client that is known only by its handshake would start the changed server.
      agent.edit(source.replace('"server.mjs"', '"server.mjs", "--other"'));
      const { code, stderr } = await agent.replay();
      expect(stderr).to.include("mcp:start").and.not.include("An MCP server was started");
      expect(code).to.equal(3);
    });
  }
});
