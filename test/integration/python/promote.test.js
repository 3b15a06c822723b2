import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { allText, tempDir, writeFiles } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";
import { newEnvironment, OFFLINE, pytest, pythonWithPlugin, run, succeeds } from "../support/pytest.js";
import { python, pythonAgent } from "../support/python.js";

const agentSource = (question) => `
import sys
from model import ask
def handle():
    print("prefix:", sys.prefix, file=sys.stderr)
    return ask(${JSON.stringify(question)})
if __name__ == "__main__":
    print(ask(${JSON.stringify(question)}))
`;

async function recorded({ command = [python(), "agent.py"], files } = {}) {
  const provider = await startProvider();
  const agent = pythonAgent({ "agent.py": agentSource("refund"), ...files }, provider, { command });
  for (const file of Object.keys(files ?? {})) fs.chmodSync(path.join(agent.cwd, file), 0o755);
  const { code, stderr } = await agent.record();
  expect(code, stderr).to.equal(0);
  provider.requests.length = 0;
  const promote = async (flags = [], target = ["--", ...command]) => {
    const { code, stdout, stderr } = await agent.rewind([
      "--json",
      "promote",
      "s",
      "--out",
      "tests",
      ...flags,
      ...target,
    ]);
    expect(code, stdout + stderr).to.equal(0);
    return JSON.parse(stdout);
  };
  return { ...agent, provider, promote };
}

describe("promoting a Python agent", () => {
  it("writes a pytest test that passes in another checkout, and fails with the whole report", async () => {
    const agent = await recorded();
    expect(await agent.promote()).to.include({ runner: "pytest", passes: true });
    expect(agent.read("tests/test_s.py")).to.include('"command": ["python", "agent.py"]');
    const moved = `${agent.cwd} moved`;
    fs.rmSync(path.join(agent.cwd, ".rewind"), { recursive: true });
    fs.renameSync(agent.cwd, moved);
    const passed = await pytest(path.join(moved, "tests"), agent.provider.keyless);
    expect(passed.output).to.include("1 passed");

    writeFiles(moved, { "agent.py": agentSource("exchange") });
    const { output } = await pytest(moved, agent.provider.keyless);
    expect(output).to.include("1 failed").and.include("refund").and.include("exchange");
    expect(output).to.include("with REWIND_MODE=update");
    expect(agent.provider.requests).to.eql([]);
  });

  it("updates only to a run that meets the goal, and prints the summary", async () => {
    const agent = await recorded();
    await agent.promote(["--goal-contains", "refund"]);
    const update = () => pytest(agent.cwd, { ...agent.provider.env, REWIND_MODE: "update" });
    agent.write({ "agent.py": agentSource("exchange") });
    expect((await update()).output)
      .to.include("The run missed its goal")
      .and.include("0 unchanged, 1 failed");
    expect(allText(path.join(agent.cwd, "tests/recordings"))).not.to.include("exchange");

    agent.write({ "agent.py": agentSource("refund, please") });
    expect((await update()).output)
      .to.include("1 passed")
      .and.include("Recordings: 1 updated");
    expect((await pytest(agent.cwd, agent.provider.keyless)).output).to.include("1 passed");
    expect(agent.provider.requests).to.have.length(2);
  });

  it("makes a Python name of any name, and keeps the user's text as text", async () => {
    const agent = await recorded();
    const text = `'''"""\\N{x}\\\n{__import__("os")._exit(9)} \u2028 \u{1F600} # coding: rot13`;
    const flags = ["--name", "1.ﬁx-½+é", "--ignore-output", "--ignore-pattern", "never\\d"];
    const { file } = await agent.promote(flags, ["--", python(), "agent.py", text]);
    expect(path.basename(file)).to.equal("test_1_fix_1_2_é.py");
    expect((await pytest(agent.cwd, agent.provider.keyless)).output).to.include("1 passed");
    const given = `import ast, json, sys; print(json.dumps(ast.literal_eval(ast.parse(open(sys.argv[1], "rb").read()).body[1].body[0].value.args[1])))`;
    const test = JSON.parse(await succeeds([python(), "-c", given, file]));
    expect(test).to.deep.include({ command: ["python", "agent.py", text], ignoreOutput: true });
    expect(test.ignore).to.eql({ patterns: ["never\\d"] });
  });

  it("runs a handler on pytest's Python, unless the project has an environment", async () => {
    const agent = await recorded();
    expect(await agent.promote([], ["--handler", "agent.py#handle"])).to.include({ runner: "pytest" });
    const output = async () => (await pytest(agent.cwd, agent.provider.keyless, "-s")).output;
    expect(await output())
      .to.include("1 passed")
      .and.include(`prefix: ${path.join(await pythonWithPlugin(), "../..")}\n`);
    await newEnvironment(undefined, path.join(agent.cwd, ".venv"));
    expect(await output())
      .to.include("1 passed")
      .and.include(`prefix: ${agent.cwd}/.venv\n`);
  });

  it("prints commands that install what is missing, and run the test", async () => {
    const agent = await recorded({
      command: [await newEnvironment(undefined, path.join(tempDir(), "my env")), "agent.py"],
    });
    const { run: hint, warnings } = await agent.promote(["--goal-contains", "refund"]);
    const options = { cwd: agent.cwd, env: { ...agent.provider.keyless, ...OFFLINE } };
    expect((await run(["sh", "-c", hint], options)).output).to.include("No module named 'rewind_otel'");
    expect(warnings).to.have.length(1);
    await succeeds(["sh", "-c", warnings[0].split("install it there: ")[1]], options);
    expect(await succeeds(["sh", "-c", hint], options)).to.include("1 passed");
    expect((await agent.promote(["--force", "--goal-contains", "refund"])).warnings).to.eql([]);
  });

  it("keeps a manager's command, and runs pytest through that manager", async () => {
    const uv = `#!/bin/sh\nshift\nPATH=${path.dirname(await pythonWithPlugin())}:$PATH\nexec "$@"`;
    const agent = await recorded({ files: { uv }, command: ["./uv", "run", "python", "agent.py"] });
    const { run: hint } = await agent.promote();
    expect(hint).to.equal("./uv run python -m pytest tests/test_s.py");
    expect(await succeeds(["sh", "-c", hint], { cwd: agent.cwd, env: agent.provider.keyless })).to.include("1 passed");
  });

  it("writes a JavaScript test when asked to", async () => {
    const agent = await recorded();
    const { file } = await agent.promote(["--runner", "node"]);
    await succeeds([process.execPath, "--test", file], { cwd: agent.cwd, env: agent.provider.keyless });
  });
});
