import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { DriftError } from "rewind-otel";
import { assertReplay } from "rewind-otel/testing";
import { ASK } from "../support/agent.js";
import { project, ROOT, start, writeFiles } from "../support/cli.js";
import { HANG_MS } from "../support/hang.js";
import { rejection, request, setUp } from "../support/library.js";
import { startProvider } from "../support/servers.js";

const RUNNERS = {
  mocha: { args: [path.join(ROOT, "node_modules/mocha/bin/mocha.js"), `--timeout=${HANG_MS}`], imports: "" },
  "node:test": { args: ["--test"], imports: 'import { it } from "node:test";' },
  Vitest: {
    args: [path.join(ROOT, "node_modules/vitest/vitest.mjs"), "run", `--testTimeout=${HANG_MS}`],
    imports: 'import { it } from "vitest";',
  },
};

const testFile = (imports, prompt, check = "You said") => `${imports}
import assert from "node:assert";
import { withRecording } from "rewind-otel/testing";
it("greets", () => withRecording("greets a customer", async () => {
  const { default: OpenAI } = await import("openai");
  const answer = await new OpenAI().chat.completions.create({ model: "m", messages: [{ role: "user", content: "${prompt}" }] });
  assert.match(answer.choices[0].message.content, /${check}/);
}));`;

describe("withRecording", () => {
  for (const [name, { args, imports }] of Object.entries(RUNNERS)) {
    it(`records once, then replays with no key and fails on drift, under ${name}`, async () => {
      const provider = await startProvider();
      const cwd = project({ "a.test.mjs": testFile(imports, "hello") });
      const run = (env) => start(process.execPath, [...args, "a.test.mjs"], { cwd, env }).done;
      for (const env of [provider.env, { ...provider.keyless, CI: "true" }]) {
        const { code, stdout, stderr } = await run(env);
        expect(code, stdout + stderr).to.equal(0);
      }
      writeFiles(cwd, { "a.test.mjs": testFile(imports, "goodbye") });
      const drifted = await run(provider.env);
      expect(drifted.code).to.equal(1);
      expect(drifted.stdout + drifted.stderr).to.include("[-hello-]{+goodbye+}");
      expect(provider.requests).to.have.length(1);
    });
  }

  it("never records under CI, and keeps no recording of a test that fails", async () => {
    const provider = await startProvider();
    const cwd = project({ "a.mjs": testFile("const it = (_, test) => test();", "hello", "never") });
    const run = (env) => start(process.execPath, ["a.mjs"], { cwd, env }).done;
    expect((await run({ ...provider.env, CI: "1" })).stderr).to.include("none is made when CI is set");
    expect(provider.requests).to.have.length(0);
    expect((await run(provider.env)).code).to.equal(1);
    expect(fs.readdirSync(path.join(cwd, "test/recordings"))).to.deep.equal([]);
  });

  it("captures a client made at import time through the preload, and else blocks it, even on an open connection", async () => {
    const provider = await startProvider();
    const cwd = project({
      "client.mjs": `${ASK} export { ask };`,
      "a.mjs": `import { ask } from "./client.mjs";
        import { withRecording } from "rewind-otel/testing";
        for (const _ of ["record", "replay"]) console.log(await withRecording(process.argv[2], () => ask("hi").catch(() => "swallowed")));`,
    });
    const run = (...args) => start(process.execPath, args, { cwd, env: provider.env }).done;
    const [recorded, replayed] = (await run("--import", "rewind-otel/register", "a.mjs", "captured")).stdout.split(
      "\n",
    );
    expect(replayed).to.equal(recorded).and.include("You said");

    const blocked = await run("a.mjs", "blocked");
    expect(blocked.code).to.equal(1);
    expect(blocked.stderr).to.include("rewind-otel/register");
    expect(provider.requests).to.have.length(2);
  });
});

describe("assertReplay", () => {
  it("gives the harness's result, or fails with the whole report", async () => {
    const { rewind } = await setUp();
    const asking = (text) => (ctx) => ctx.model.create(request(text));
    const { path: folder, result } = await rewind.recordRun({ id: "s" }, asking("be terse"));
    expect(await assertReplay(folder, asking("be terse"))).to.deep.equal(result);
    const error = await rejection(assertReplay("s", asking("be chatty"), { rewind }));
    expect(error).to.be.instanceOf(DriftError);
    expect(error.message).to.include("[-terse-]{+chatty+}");
  });
});
