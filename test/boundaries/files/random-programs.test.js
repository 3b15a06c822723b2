import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { agentProject } from "../../support/agent.js";
import { writeFiles } from "../../support/cli.js";
import { startServer } from "../../support/servers.js";
import { snapshot } from "../../support/tree.js";
import { CALLS } from "./random-program.js";

const SEED = Number(process.env.SEED ?? 14);
const PROGRAMS = Number(process.env.PROGRAMS ?? 25);
const START = { a: "first\n", b: "é🙂\r\n", "d/a": "inner", "d/e/b": "" };

const file = fc.constantFrom("a", "b", "c", "d", "d/a", "d/c", "d/e", "d/e/b", "c/a");
const form = fc.constantFrom("sync", "callback", "promise");
const call = fc.tuple(fc.constantFrom(...Object.keys(CALLS)), form, file, file, fc.stringMatching(/^[a-z]{1,6}$/));

describe("random programs of file calls and commands", () => {
  it("print the same on replay in a changed, a reset and an emptied folder, and touch none [both Nodes]", async () => {
    const programs = fc.sample(fc.array(call, { minLength: 20, maxLength: 30 }), { seed: SEED, numRuns: PROGRAMS });
    const server = await startServer((_, response) => response.end("ok"));
    const source = `
      import { run } from ${JSON.stringify(new URL("random-program.js", import.meta.url).href)};
      await (await fetch("${server.url}")).text();
      await run(${JSON.stringify(programs)});`;
    const agent = agentProject(source);
    const folders = programs.map((_, number) => path.join(agent.cwd, String(number)));
    const empty = () => folders.map((folder) => fs.rmSync(folder, { recursive: true, force: true }));
    const reset = () => empty().map((_, number) => writeFiles(folders[number], START));

    reset();
    const recorded = await agent.record();
    expect(recorded.code, recorded.stderr).to.equal(0);
    expect(recorded.stdout.split("\n").length).to.be.above(programs.flat().length);
    for (const prepare of [() => {}, reset, empty]) {
      prepare();
      const before = snapshot(agent.cwd);
      const replayed = await agent.replay();
      const expected = recorded.stdout.split("\n");
      const differs = replayed.stdout.split("\n").findIndex((line, at) => line !== expected[at]);
      const past = expected.slice(0, differs).filter((line) => line.startsWith(`${expected[differs]?.split(" ")[0]} `));
      expect(
        replayed.stdout.split("\n")[differs],
        `${prepare.name} after\n${past.join("\n")}\n${replayed.stderr}`,
      ).to.equal(expected[differs]);
      expect(replayed.code, replayed.stderr).to.equal(0);
      expect(replayed.stderr, replayed.stderr).to.not.include("warning");
      expect(snapshot(agent.cwd)).to.deep.equal(before);
    }
  });
});
