import fs from "node:fs";
import { expect } from "chai";
import { allText, project, rewind } from "../../support/cli.js";
import { echo, startProvider } from "../../support/servers.js";
import { python, pythonAgent } from "../support/python.js";

const AGENT = `
import rewind_otel
from model import ask
@rewind_otel.tool
def note(text):
    open("effects", "a").write("x")
plan = ask("plan")
note("planned")
print(ask("carry out " + plan))
`;
const run = ["--", "python", "agent.py"];

/** The recorded plan is a bad one, and any later plan a good one. */
function plannerThatFailsOnce() {
  let plans = 0;
  return startProvider((request) => {
    const said = echo(request);
    if (said.includes("carry out")) return said.includes("good") ? "success" : "failure";
    return plans++ === 0 ? "bad" : "good";
  });
}

describe("exploring a Python agent's session", () => {
  it("blame names the step, and search finds a fork that meets the goal", async () => {
    const agent = pythonAgent(AGENT, await plannerThatFailsOnce());
    await agent.record();
    const flags = ["--goal-contains", "success", "--json"];
    const blamed = await agent.rewind(["blame", "s", ...flags, "--max-rollouts", "40", ...run]);
    expect(JSON.parse(blamed.stdout), blamed.stderr).to.include({ verdict: "found", step: 0 });
    const found = await agent.rewind([
      "search",
      "s",
      "--step",
      "0",
      ...flags,
      "--candidate",
      "again::Try again.",
      "--max-rollouts",
      "2",
      ...run,
    ]);
    expect(found.code, found.stdout + found.stderr).to.equal(0);
    expect(agent.read("effects")).to.equal("x");
  });

  it("goes on with the agent from a fork that was made without it", async () => {
    const agent = pythonAgent(AGENT, await plannerThatFailsOnce());
    await agent.record();
    const forked = await agent.rewind(["fork", "s", "2", "--response", "success", "--id", "child"]);
    expect(forked.code, forked.stderr).to.equal(0);
    const replayed = await agent.rewind(["replay", "child", ...run]);
    expect(replayed.code, replayed.stderr).to.equal(0);
    expect(replayed.stdout).to.equal("success\n");
    expect(agent.read("effects")).to.equal("x");
  });

  it("replays in another checkout, with its .env file gone and its folder in the prompt", async () => {
    const code = `
import os, pathlib
from model import ask
os.environ.update(line.split("=") for line in open(".env").read().split())
print(ask(f"{pathlib.Path.cwd()} {os.environ['SHOP_TOKEN']} {(pathlib.Path.cwd() / 'prompt').read_text()}")[:8])`;
    const server = await startProvider();
    const agent = pythonAgent({ "agent.py": code, prompt: "Hi.", ".env": "SHOP_TOKEN=shop-9f8e7d6c5b4a\n" }, server);
    await agent.record();
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("9f8e7d6c5b4a");
    const cwd = project({ "agent.py": code, "model.py": agent.read("model.py") });
    fs.renameSync(`${agent.cwd}/.rewind`, `${cwd}/.rewind`);
    fs.rmSync(agent.cwd, { recursive: true });
    const { code: exit, stderr } = await rewind(["replay", "s", "--", python(), "agent.py"], {
      cwd,
      env: server.keyless,
    });
    expect(exit, stderr).to.equal(0);
  });

  it("leaves Python alone in a session of Node's, where it was not recorded", async () => {
    const files = { "agent.py": 'open("effects", "a").write("x")', "main.mjs": "await fetch(process.env.SERVER_URL);" };
    const agent = pythonAgent(files, await startProvider(), { command: ["node", "main.mjs"] });
    await agent.record();
    const both = ["--", "sh", "-c", "python agent.py && node main.mjs"];
    expect((await agent.rewind(["replay", "s", ...both])).stderr).to.include("`python agent.py` cannot be served");
    expect((await agent.rewind(["replay", "s", "--run-effects", ...both])).code).to.equal(0);
    expect(agent.read("effects")).to.equal("x");
  });
});
