import { expect } from "chai";
import { agentProject, FETCH_ASK, succeeded } from "../support/agent.js";
import { rewindInProcess } from "../support/cli.js";
import { startServer } from "../support/servers.js";

const AGENT = `${FETCH_ASK} while (await ask("Go") === "again");`;

/** A provider that bills honestly. Told to be wordy it fills any limit, and told to loop it never lets the agent stop. */
async function recorded() {
  const billed = { tokens: 0, calls: 0 };
  const server = await startServer((request, response) => {
    const body = JSON.parse(request.body);
    const { max_completion_tokens: limit = 16_384, messages } = body;
    const wanted = messages[0].content === "wordy" ? 5000 : 50;
    const usage = {
      prompt_tokens: Math.ceil(JSON.stringify(messages).length / 4),
      completion_tokens: Math.min(wanted, limit),
    };
    billed.tokens += usage.prompt_tokens + usage.completion_tokens;
    billed.calls++;
    const message = { content: messages[0].content === "loop" ? "again" : "done" };
    response.end(
      JSON.stringify({
        model: body.model,
        choices: [{ message, finish_reason: wanted > limit ? "length" : "stop" }],
        usage,
      }),
    );
  });
  const { cwd, record } = agentProject(AGENT, server);
  succeeded(await record());
  Object.assign(billed, { tokens: 0, calls: 0 });
  const run = async (...args) => {
    const flags = [...args, "--goal-contains", "never", "--json", "--", "node", "agent.mjs"];
    const { stdout, stderr } = await rewindInProcess(flags, { cwd, env: server.env });
    return JSON.parse(stdout || stderr);
  };
  return {
    billed,
    run,
    search: (prompt, ...flags) => run("search", "s", "--step", "0", "--candidate", `a::${prompt}`, ...flags),
  };
}

describe("a limit on tokens or dollars", () => {
  it("starts no rollout, not even the first, that is expected to pass it", async () => {
    const { billed, run, search } = await recorded();
    expect((await search("plain", "--max-tokens-spent", "40")).stoppedReason).to.equal("max-tokens");
    expect((await search("plain", "--max-usd", "0.000001")).stoppedReason).to.equal("max-usd");
    expect((await run("blame", "s", "--max-tokens-spent", "40")).stoppedReason).to.equal("max-tokens");
    expect(billed.calls).to.equal(0);
  });

  for (const prompt of ["wordy", "loop"]) {
    it(`holds when a rollout costs far more than its parent did, which then counts as unknown: ${prompt}`, async () => {
      const { billed, search } = await recorded();
      const { nodes, tokensSpent } = await search(prompt, "--max-tokens-spent", "1000", "--concurrency", "3");
      expect(billed.tokens).to.equal(tokensSpent).and.be.within(900, 1000);
      expect(nodes.map(({ status }) => status)).to.eql(["unknown"]);
      expect((await search(prompt, "--max-usd", "0.0005")).costUsd).to.be.within(0.0004, 0.0005);
    });
  }

  it("holds for a prompt that is far longer than the recorded one", async () => {
    const { billed, run } = await recorded();
    const { error } = await run(
      "search",
      "s",
      "--step",
      "0",
      "--candidate",
      `a::${"word ".repeat(2000)}`,
      "--max-tokens-spent",
      "1000",
      "--max-rollouts",
      "2",
    );
    expect([billed.calls, error.code]).to.eql([0, "LIMIT_EXCEEDED"]);
  });
});
