import path from "node:path";
import { expect } from "chai";
import { FETCH_ASK, succeeded } from "../support/agent.js";
import { project, ROOT, start, writeFiles } from "../support/cli.js";
import { effectsOf } from "../support/effects.js";
import { HANG_MS } from "../support/hang.js";
import { startProvider } from "../support/servers.js";

const AGENT = `import { execSync } from "node:child_process";
import { randomUUID } from "node:crypto"; ${FETCH_ASK}
export async function work(line = "ran") {
  const printed = execSync("echo " + line + " >> effects; date +%N");
  return ask([printed, Date.now(), randomUUID(), Math.random()].join());
}`;
const IMPORTS = `import { withRecording } from "rewind-otel/testing";
import { work } from "./agent.mjs";`;

async function program(source, file = "main.mjs") {
  const provider = await startProvider();
  const cwd = project({ "agent.mjs": AGENT, [file]: source });
  const run = (env, args = []) =>
    start(process.execPath, [...args, file], { cwd, env: { ...provider.env, ...env } }).done;
  return { cwd, provider, run };
}

describe("a run in the library [both Nodes]", () => {
  it("serves commands, clocks and ids with no option and no preload", async () => {
    const { cwd, provider, run } = await program(`${IMPORTS} console.log(await withRecording("work", () => work()));`);
    const recorded = succeeded(await run());
    expect(succeeded(await run({ CI: "true" }))).to.equal(recorded);
    expect([effectsOf({ cwd }), provider.requests.length]).to.eql([["ran"], 1]);
  });

  it("runs no new command in an update, unless asked", async () => {
    const source = (line) => `${IMPORTS} await withRecording("work", () => work("${line}"));`;
    const { cwd, run } = await program(source("old"));
    succeeded(await run());
    writeFiles(cwd, { "main.mjs": source("new") });
    const stopped = await run({ REWIND_MODE: "update" });
    expect([stopped.code, effectsOf({ cwd })]).to.eql([1, ["old"]]);
    expect(stopped.stderr).to.include("REWIND_TOOL_MISS=live");
    succeeded(await run({ REWIND_MODE: "update", REWIND_TOOL_MISS: "live" }));
    succeeded(await run({ CI: "true" }));
    expect(effectsOf({ cwd })).to.eql(["new", "old"]);
  });

  const FAKE_TIMERS = {
    "node:test": {
      imports: `import { it, mock } from "node:test";
        const [fake, tick, reset] = [() => mock.timers.enable({ apis: ["Date", "setTimeout"], now: 5000 }), (ms) => mock.timers.tick(ms), () => mock.timers.reset()];`,
      args: ["--test"],
    },
    Vitest: {
      imports: `import { it, vi } from "vitest";
        const [fake, tick, reset] = [() => vi.useFakeTimers({ toFake: ["Date", "setTimeout"], now: 5000 }), vi.advanceTimersByTime, vi.useRealTimers];`,
      args: [path.join(ROOT, "node_modules/vitest/vitest.mjs"), "run", `--testTimeout=${HANG_MS}`],
    },
  };
  for (const [runner, { imports, args }] of Object.entries(FAKE_TIMERS)) {
    it(`leaves the fake timers of ${runner} working, before, in and after a run`, async () => {
      const source = `import assert from "node:assert"; ${imports} ${IMPORTS}
        async function waitAnHour() {
          const later = new Promise((resolve) => setTimeout(resolve, 3_600_000));
          tick(3_600_000);
          await later;
          assert.equal(new Date().getTime(), 3_605_000);
          reset();
        }
        it("before", () => (fake(), withRecording("before", waitAnHour)));
        it("inside", () => withRecording("inside", () => (fake(), waitAnHour())));
        it("after", () => withRecording("after", () => work()));`;
      const { provider, run } = await program(source, "a.test.mjs");
      for (const env of [{}, { CI: "true" }]) succeeded(await run(env, args));
      expect(provider.requests).to.have.length(1);
    });
  }
});
