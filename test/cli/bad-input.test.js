import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { agentProject, FETCH_ASK, roundTrip, succeeded } from "../support/agent.js";
import { rewindInProcess, tempDir } from "../support/cli.js";
import { startProvider, startServer } from "../support/servers.js";

describe("input that is wrong or extreme", () => {
  it("is refused by its size, or once a stream has passed the limit", async () => {
    const cwd = tempDir();
    fs.writeFileSync(path.join(cwd, "big.rewind"), "");
    // Reading this whole would fail in another way.
    fs.truncateSync(path.join(cwd, "big.rewind"), 2 ** 33);
    for (const args of [
      ["import", "big.rewind"],
      ["unpack", "big.rewind"],
      ["inspect", "./big.rewind"],
      ["import", "/dev/zero"],
    ]) {
      const { code, stderr } = await rewindInProcess(args, { cwd });
      expect([code, stderr], stderr).to.satisfy(() => code === 2 && stderr.includes("past the limit of 256 MiB"));
    }
  });

  it("is recorded, shown and replayed when a tool's arguments are nested 20,000 deep", async () => {
    const deep = `${'{"a":['.repeat(10_000)}1${"]}".repeat(10_000)}`;
    const chat = {
      choices: [
        { message: { role: "assistant", tool_calls: [{ id: "1", function: { name: "f", arguments: deep } }] } },
      ],
    };
    const messages = `{"type":"message","role":"assistant","content":[{"type":"tool_use","id":"1","name":"f","input":${deep}}]}`;
    const server = await startServer(({ url }, response) =>
      response.end(url.endsWith("messages") ? messages : JSON.stringify(chat)),
    );
    const { agent } = await roundTrip(
      `for (const path of ["/chat/completions", "/messages"])
        await (await fetch(process.env.OPENAI_BASE_URL + path, { method: "POST", body: '{"model":"m","messages":[]}' })).text();`,
      server,
    );
    for (const command of [
      "inspect s",
      "inspect s --json",
      "show s 0",
      "show s 1 --json",
      "list --grep x",
      "report s --out report",
      "export s",
    ]) {
      const { code, stderr } = await agent.rewind(...command.split(" "));
      expect([command, code, stderr.includes("stack")]).to.eql([command, 0, false]);
    }
  });

  it("is named when it is an empty prompt file or a scorer that throws", async () => {
    const provider = await startProvider();
    const files = { "empty.txt": "\r\n", "score.mjs": "export default (rollout) => rollout.missing.length;" };
    const agent = agentProject(`${FETCH_ASK} await ask("a");`, provider, { files });
    succeeded(await agent.record());
    const empty = await agent.fork(["0", "--system-file", "empty.txt"]);
    expect([empty.code, provider.requests.length]).to.eql([2, 1]);
    expect(empty.stderr).to.include("empty.txt is empty");
    const { stderr } = await agent.fork(["0", "--system", "b", "--scorer", "score.mjs"]);
    expect(stderr)
      .to.match(/Your scorer score\.mjs threw.*score\.mjs:1/)
      .and.not.include("bug of ours");
  });
});
