import { once } from "node:events";
import net from "node:net";
import { createInterface } from "node:readline";
import { expect } from "chai";
import { agentProject } from "../support/agent.js";

const fileUrl = (name) => JSON.stringify(new URL(name, import.meta.url));

/** Speaks first, answers each line with two, and hangs up on "quit". No two of its lines are alike. */
async function startLineServer() {
  const heard = [];
  const server = net.createServer((socket) => {
    heard.push("connection");
    socket.write(`hello ${Math.random()}\n`);
    createInterface(socket).on("line", (line) => {
      heard.push(line);
      if (line === "quit") socket.end();
      else socket.write(`got ${line} ${Math.random()}\nnews ${Math.random()}\n`);
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { heard, port: server.address().port };
}

/** It drops a line that comes while it reads a file, so replay must hold each answer until its request is sent. */
const agentSource = (port) => `import ${fileUrl("line-boundary.js")};
  import { EventEmitter, on, once } from "node:events";
  import { readFile } from "node:fs/promises";
  import { lineClient } from ${fileUrl("line-client.js")};
  const lines = new EventEmitter();
  const client = lineClient.connect(${port}, (line) => lines.emit("line", line));
  console.log(...(await once(lines, "line")));
  for (const request of ["one", "two"]) {
    await readFile("agent.mjs");
    client.send(request);
    for await (const [line] of on(lines, "line")) {
      console.log(line);
      if (line.startsWith("news")) break;
    }
  }
  client.send("quit");
  console.log(...(await once(lines, "line")));`;

describe("a boundary that is added with new files and one registration", () => {
  const conversation = ["connection", "one", "two", "quit"];
  let server;
  let agent;
  let recorded;

  before(async () => {
    server = await startLineServer();
    agent = agentProject(agentSource(server.port));
    recorded = await agent.record();
  });

  it("records both directions of a connection as steps", async () => {
    expect(recorded.stdout, recorded.stderr).to.match(/^hello .*\ngot one .*\nnews .*\ngot two .*\nnews .*\nnull\n$/);
    expect(recorded.stderr).not.to.include("not recorded");
    expect(server.heard).to.deep.equal(conversation);
    const names = (await agent.json("inspect", "s")).steps.map(({ name }) => name.replace("lines:", ""));
    expect(names).to.deep.equal(["connect", "1", "send", "1", "1", "send", "1", "1", "send", "1"]);
  });

  it("replays it without connecting", async () => {
    const replayed = await agent.replay();
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout: recorded.stdout });
    expect(replayed.stderr).to.include("matched");
    expect(server.heard).to.deep.equal(conversation);
  });

  it("reports a changed message as drift, and does not send it", async () => {
    agent.edit(agentSource(server.port).replace('"two"', '"three"'));
    const { code, stderr } = await agent.replay();
    expect(stderr).to.include("[-two-]{+three+}");
    expect(code).to.equal(3);
    expect(server.heard).to.deep.equal(conversation);
  });
});
