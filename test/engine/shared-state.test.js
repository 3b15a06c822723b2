import { expect } from "chai";
import { agentProject } from "../support/agent.js";
import { project, start } from "../support/cli.js";

const CONFLICT = "Two incompatible copies of rewind-otel are loaded";
/** What each of these does with the shared state as it loads. */
const OTHER_COPIES = {
  "the first release": `globalThis[Symbol.for("rewind-otel.state.v1")] ??= { installed: new Set() };`,
  "a later release": `const state = globalThis[Symbol.for("rewind-otel.state")];
    if (state.version !== 99) state.refuse(99);`,
};

describe("two copies of the package", () => {
  for (const [name, copy] of Object.entries(OTHER_COPIES)) {
    it(`stop a replay that loads ${name}, even if the agent catches the error`, async () => {
      const source = `await import("./copy.mjs").catch(() => {}); console.log("went on");`;
      const agent = agentProject(source, undefined, { files: { "copy.mjs": copy } });
      expect((await agent.record()).stderr).to.include(CONFLICT);
      const replayed = await agent.replay();
      expect(replayed, replayed.stderr).to.include({ code: 3, stdout: "" });
      expect(replayed.stderr.replace(/\s+/g, " ")).to.include(CONFLICT);
    });
  }

  it("clear each other's timers, so that a replay inside a replay ends", async () => {
    const source = `import { createRequire } from "node:module";
      const { createRewind, wrapTool } = createRequire(import.meta.url)("./node_modules/rewind-otel/dist/index.cjs");
      const work = async () => {
        const [byHandle, byId] = [1, 2].map(() => setTimeout(() => console.log("fired"), 500));
        await wrapTool("step", async () => 1)();
        clearTimeout(byHandle);
        clearTimeout(Number(byId));
      };
      await work();
      if (process.argv[2]) await createRewind().recordRun({ id: "inner" }, work);
      else await createRewind().replayRun("inner", work);`;
    const agent = agentProject(source);
    await start(process.execPath, ["agent.mjs", "record"], { cwd: agent.cwd }).done;
    expect(await agent.record()).to.include({ code: 0, stdout: "" });
    expect(await agent.replay()).to.include({ code: 0, stdout: "" });
  });

  it("refuse to load after the first release", async () => {
    const cwd = project({ "app.mjs": `${OTHER_COPIES["the first release"]} await import("rewind-otel");` });
    const { code, stderr } = await start(process.execPath, ["app.mjs"], { cwd }).done;
    expect(stderr).to.include(CONFLICT);
    expect(code).to.equal(1);
  });
});
