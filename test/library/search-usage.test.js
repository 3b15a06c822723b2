import { expect } from "chai";
import { costAdjusted, createOpenAIRewind } from "rewind-otel";
import { tempDir } from "../support/cli.js";
import { request } from "../support/library.js";
import { API_KEY, answerModel, startServer } from "../support/servers.js";

const harness = (ctx) => ctx.model.create(request("Hello"));
const UNCOUNTED = JSON.stringify({
  choices: [{ message: { role: "assistant", content: "Hi" }, finish_reason: "stop" }],
});

/** `firstLive` answers the first call after the recording. All others report 150 tokens. */
async function recorded(firstLive) {
  const server = await startServer((request, response, index) =>
    index === 1 ? firstLive(response) : answerModel(request, response),
  );
  const rewind = createOpenAIRewind({ store: tempDir(), apiKey: API_KEY, baseURL: `${server.url}/v1` });
  await rewind.recordRun({ id: "s" }, harness);
  const replay = await rewind.replay("s");
  const search = (more) => replay.search({ atStep: 0, actions: [{ id: "again" }], score: () => 1, ...more });
  return { search, liveCalls: () => server.requests.length - 1 };
}

const json = (response) => response.writeHead(200, { "content-type": "application/json" });
const withoutUsage = (response) => json(response).end(UNCOUNTED);

describe("a search whose calls report no usage", () => {
  for (const limit of ["maxTokens", "maxUsd"]) {
    it(`stops after one rollout under ${limit}, and stays stopped on resume`, async () => {
      const { search, liveCalls } = await recorded(withoutUsage);
      const result = await search({ budget: { [limit]: 1000, concurrency: 4 } });
      expect(result).to.include({ stoppedReason: "unknown-usage", callsWithoutUsage: 1, costUsd: null });
      expect((await search({ resume: result.id })).stoppedReason).to.equal("unknown-usage");
      expect(liveCalls()).to.equal(1);
    });
  }

  it("says that its tokens are a lower bound, and does not score such a rollout as the cheapest", async () => {
    const { search } = await recorded(withoutUsage);
    const score = costAdjusted(() => 1, { perThousandTokens: 1 });
    const { nodes, diagnostics } = await search({ score, budget: { maxRollouts: 2 } });
    expect(nodes.map(({ score }) => score)).to.eql([null, 0.85]);
    expect(nodes[0].error).to.include("reported no usage");
    expect(diagnostics.map(({ code }) => code)).to.include("no-usage");
  });

  it("resumes after an answer that was cut off, and charges it as much as the dearest rollout", async () => {
    const { search, liveCalls } = await recorded((response) => json(response).write("{", () => response.destroy()));
    const first = await search({ budget: { maxTokens: 450 } });
    expect([first.stoppedReason, first.nodes[0].status]).to.eql(["unknown-usage", "failed"]);
    const resumed = await search({ resume: first.id });
    expect([resumed.stoppedReason, resumed.tokensSpent, liveCalls()]).to.eql(["max-tokens", 300, 3]);
  });
});
