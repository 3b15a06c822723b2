import { randomBytes } from "node:crypto";
import { expect } from "chai";
import { agentProject, FETCH_ASK } from "../support/agent.js";
import { CLI, start } from "../support/cli.js";
import { startProvider } from "../support/servers.js";

describe("a fork that cannot be stored", () => {
  it("stops paying, and reports all that it spent", async () => {
    const provider = await startProvider();
    const wordy = await startProvider(() => randomBytes(10_000).toString("hex"));
    const agent = agentProject(
      `${FETCH_ASK} for (let turn = 0; turn < 8; turn++) await ask("turn " + turn);`,
      provider,
    );
    await agent.record();
    // The system refuses to let a file grow past this size, as it does on a full disk.
    const limited = ["-c", 'ulimit -f 110; exec "$@"', "sh", process.execPath, CLI];
    const flags = ["fork", "s", "1", "--system", "x", "--json", "--", "node", "agent.mjs"];
    const { code, stdout } = await start("sh", [...limited, ...flags], { cwd: agent.cwd, env: wordy.env }).done;
    const { stopped, tokensSpent } = JSON.parse(stdout);
    const paid = wordy.requests.length;
    expect([code, stopped.reason]).to.eql([1, "not-stored"]);
    expect(paid).to.be.within(1, 4);
    const { inputTokens, outputTokens } = (await agent.json("inspect", "s")).totals.spent;
    expect(tokensSpent).to.equal((paid * (inputTokens + outputTokens)) / 8);
  });
});
