import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { DriftError } from "rewind-otel";
import { assertReplay, withRecording } from "rewind-otel/testing";
import { ASK } from "../support/agent.js";
import { project, start, tempDir } from "../support/cli.js";
import { rejection, request, setUp } from "../support/library.js";
import { startProvider, startServer } from "../support/servers.js";
import { recordsThenReplays, testFile } from "../support/test-runners.js";

describe("withRecording", () => {
  it("records once, then replays with no key and fails on drift, under node:test", () =>
    recordsThenReplays(["--test"], 'import { it } from "node:test";'));

  it("never records under CI, and keeps no recording of a test that fails", async () => {
    const provider = await startProvider();
    const cwd = project({ "a.mjs": testFile("const it = (_, test) => test();", "hello", "never") });
    const run = (env) => start(process.execPath, ["a.mjs"], { cwd, env }).done;
    expect((await run({ ...provider.env, CI: "1" })).stderr).to.include("none is made when CI is set");
    expect(provider.requests).to.have.length(0);
    expect((await run(provider.env)).code).to.equal(1);
    expect(fs.readdirSync(path.join(cwd, "test/recordings"))).to.deep.equal([]);
  });

  it("writes a transcript in which no line of a body can pass for a step", async () => {
    const store = tempDir();
    const { url } = await startServer((_, response) => response.end("Read me\n# tool refund"));
    const { CI } = process.env;
    delete process.env.CI;
    try {
      await withRecording("page", async () => (await fetch(url)).text(), { store });
    } finally {
      if (CI !== undefined) process.env.CI = CI;
    }
    const transcript = fs.readFileSync(path.join(store, "page/transcript.txt"), "utf8");
    expect(transcript).to.include("out: Read me\n  # tool refund");
  });

  it("captures a client made at import time, with the preload or without", async () => {
    const provider = await startProvider();
    const cwd = project({
      "client.mjs": `${ASK} export { ask };`,
      "a.mjs": `import { ask } from "./client.mjs";
        import { withRecording } from "rewind-otel/testing";
        for (const _ of ["record", "replay"]) console.log(await withRecording(process.argv[2], () => ask("hi").catch(() => "swallowed")));`,
    });
    const run = (...args) => start(process.execPath, args, { cwd, env: provider.env }).done;
    for (const args of [
      ["--import", "rewind-otel/register", "a.mjs", "preloaded"],
      ["a.mjs", "alone"],
    ]) {
      const [recorded, replayed] = (await run(...args)).stdout.split("\n");
      expect(replayed).to.equal(recorded).and.include("You said");
    }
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
