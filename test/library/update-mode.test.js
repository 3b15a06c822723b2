import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { allText, project, ROOT, start, writeFiles } from "../support/cli.js";
import { EFFECT, effectsOf } from "../support/effects.js";
import { HANG_MS } from "../support/hang.js";
import { startProvider } from "../support/servers.js";

const FILES = ["billing", "orders", "shipping"];

/** Ten scenarios: a first call that every prompt shares, a tool, and a call with the department's own prompt. */
const scenarios = (department, imports = "") => `${imports}
import assert from "node:assert";
import { wrapTool } from "rewind-otel";
import { withRecording } from "rewind-otel/testing";
import { prompts } from "./prompts.mjs";
${EFFECT}
const lookUp = wrapTool("lookUp", async (number) => effect("lookUp"));
const ask = async (content) => {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return (await response.json()).choices[0].message.content;
};
for (let number = 0; number < 10; number++) {
  it("${department} " + number, () => withRecording("${department}-" + number, async () => {
    await ask("classify " + number);
    await lookUp(number);
    assert.doesNotMatch(await ask(prompts.${department} + " " + number), /rude 3/);
  }));
}`;
const prompts = (billing) => ({
  "prompts.mjs": `export const prompts = { billing: "${billing}", orders: "o", shipping: "s" };`,
});

async function recordedSuite(args, files) {
  const provider = await startProvider();
  const cwd = project({ ...prompts("kind"), ...files });
  const run = async (env) => {
    const { code, stdout, stderr } = await start(process.execPath, args, { cwd, env: { ...provider.env, ...env } })
      .done;
    return { code, output: stdout + stderr };
  };
  const first = await run();
  expect(first.code, first.output).to.equal(0);
  const folder = path.join(cwd, "test/recordings");
  const fixtures = () => new Map(fs.readdirSync(folder).map((name) => [name, allText(path.join(folder, name))]));
  const changedSince = (before) =>
    [...fixtures()].filter(([name, text]) => before.get(name) !== text).map(([name]) => name);
  return { provider, cwd, run, fixtures, changedSince };
}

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
    expect(drifted.output).to.include("10 failing").and.include("with CI unset: REWIND_MODE=update npm test");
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

  const PRELOADED = {
    "node:test": { args: ["--require", "rewind-otel/register", "--test"], from: "node:test" },
    Vitest: {
      args: [path.join(ROOT, "node_modules/vitest/vitest.mjs"), "run", `--testTimeout=${HANG_MS}`],
      from: "vitest",
    },
  };
  for (const [name, { args, from }] of Object.entries(PRELOADED)) {
    it(`ends with one summary under ${name}`, async () => {
      const files = FILES.slice(0, 2).map((file) => [
        `${file}.test.mjs`,
        scenarios(file, `import { it } from "${from}";`),
      ]);
      const config = { "vitest.config.mjs": 'export default { test: { globalSetup: ["rewind-otel/register"] } };' };
      const { cwd, run } = await recordedSuite(args, { ...Object.fromEntries(files), ...config });
      writeFiles(cwd, prompts("brief"));
      const { output } = await run({ REWIND_MODE: "update" });
      expect(output.match(/Recordings: [^.]*/g), output).to.deep.equal([
        "Recordings: 10 updated, 0 new, 10 unchanged, 0 failed",
      ]);
    });
  }
});
