import path from "node:path";
import { expect } from "chai";
import { ROOT, writeFiles } from "../support/cli.js";
import { effectsOf } from "../support/effects.js";
import { HANG_MS } from "../support/hang.js";
import { endsWithOneSummary, FILES, prompts, recordedSuite, scenarios } from "../support/test-runners.js";

describe("REWIND_MODE=update", () => {
  const MOCHA = [
    path.join(ROOT, "node_modules/mocha/bin/mocha.js"),
    "--parallel",
    "--jobs=3",
    `--timeout=${HANG_MS}`,
    "*.test.mjs",
  ];
  const BILLING = Array.from({ length: 10 }, (_, number) => `billing-${number}`);

  it("refreshes the ten of thirty scenarios that drift, under a parallel runner, and keeps one whose test fails", async () => {
    const files = Object.fromEntries(FILES.map((name) => [`${name}.test.mjs`, scenarios(name)]));
    const { provider, cwd, run, fixtures, changedSince } = await recordedSuite(MOCHA, files);
    const before = fixtures();
    writeFiles(cwd, prompts("brief"));
    const drifted = await run({ CI: "true", REWIND_MODE: "update" });
    expect(drifted.output).to.include("10 failing").and.include("with CI unset: run this test with REWIND_MODE=update");
    expect(provider.requests).to.have.length(60);

    const updated = await run({ REWIND_MODE: "update" });
    expect(updated.code, updated.output).to.equal(0);
    expect(updated.output.match(/Recordings: .*/g)).to.have.length(1);
    expect(updated.output).to.include("10 updated, 0 new, 20 unchanged, 0 failed. Spent 1500 tokens");
    expect(updated.output).to.match(/- You said kind 4 .*\n +\+ You said brief 4 .*\n +tokens: 300 → 300, cost: \$/);
    expect(provider.requests.slice(60).map(({ body }) => JSON.parse(body).messages[0].content)).to.have.members(
      BILLING.map((_, n) => `brief ${n}`),
    );
    expect(changedSince(before)).to.deep.equal(BILLING);
    expect(effectsOf({ cwd })).to.have.length(30);
    expect((await run({ CI: "true" })).output).to.include("30 passing");
    expect(provider.requests).to.have.length(70);

    const good = fixtures();
    writeFiles(cwd, prompts("rude"));
    expect((await run({ REWIND_MODE: "update" })).output).to.include("billing-3: the test failed");
    expect(changedSince(good)).to.deep.equal(BILLING.filter((name) => name !== "billing-3"));
  });

  it("ends with one summary under node:test", () =>
    endsWithOneSummary(["--require", "rewind-otel/register", "--test"], "node:test"));
});
