import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { start } from "../support/cli.js";
import { startProvider } from "../support/servers.js";

const node = (agent, env, ...flags) => start(process.execPath, [...flags, "agent.mjs"], { cwd: agent.cwd, env }).done;
const TIMED = `${ASK}\nconsole.log(await ask(String(Date.now())));`;

describe("a whole process, with no launcher", () => {
  it("is recorded by startRecording, and the same program replays under the command", async () => {
    const provider = await startProvider();
    const agent = agentProject(
      `import { startRecording } from "rewind-otel"; startRecording({ id: "s" }); ${TIMED} process.exit(4);`,
      provider,
    );
    const { stdout } = await node(agent, provider.env);
    const replayed = await agent.replay();
    expect(replayed).to.include({ code: 4, stdout });
    expect(replayed.stderr).to.include("exit code 4, as recorded");
    expect(await agent.json("list")).to.have.length(1);
    expect(provider.requests).to.have.length(1);
  });

  it("is recorded and replayed by the preload, which exits 3 on drift", async () => {
    const provider = await startProvider();
    const agent = agentProject(TIMED, provider);
    const run = (REWIND_MODE, env) =>
      node(agent, { ...env, REWIND_MODE, REWIND_SESSION: "s" }, "--import", "rewind-otel/register");
    const { stdout } = await run("record", provider.env);
    expect(await run("replay", provider.keyless)).to.include({ code: 0, stdout });
    for (const source of ["", `${ASK} await ask("other");`]) {
      agent.edit(source);
      const drifted = await run("replay", provider.keyless);
      expect(drifted.code).to.equal(3);
      expect(drifted.stderr).to.include("Drift at step 0");
    }
    expect((await run("repaly", provider.env)).code).to.equal(2);
    expect(provider.requests).to.have.length(1);
  });

  it("replays a library session under the command, where recordRun must not go live", async () => {
    const provider = await startProvider();
    const agent = agentProject(
      `import { createOpenAIRewind } from "rewind-otel";
      const harness = (ctx) => ctx.model.create({ model: "m", messages: [{ role: "user", content: ctx.uuid() }] });
      console.log((await createOpenAIRewind().recordRun({ id: "s" }, harness)).result.choices[0].message.content);`,
      provider,
    );
    const { stdout } = await node(agent, provider.env);
    expect(await agent.replay()).to.include({ code: 0, stdout });
    expect(provider.requests).to.have.length(1);
  });

  it("has its clock and timers served in a run, unless entropy is false", async () => {
    const agent = agentProject(`import { createRewind } from "rewind-otel";
      const harness = async () => [await new Promise((resolve) => setTimeout(resolve, 5, Math.random())), Date.now()].join();
      const same = async (rewind, id) => (await rewind.recordRun({ id }, harness)).result === (await rewind.replayRun(id, harness));
      console.log(await same(createRewind({ entropy: false }), "plain"));
      console.log(await same(createRewind(), "entropy"));`);
    expect((await node(agent)).stdout).to.equal("false\ntrue\n");
  });
});
