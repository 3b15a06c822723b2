import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { startRewind } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";
import { python, pythonAgent } from "../support/python.js";

const AGENT = `
import os, sys, uuid
from model import ask
open("effects", "a").write("x")
print(ask(f"{sys.argv[1:]} {uuid.uuid4()}"), os.environ.get("PYTHONPATH"))
`;

describe("launching a Python agent", () => {
  const COMMANDS = {
    "as a module": [["python", "-u", "-m", "agent", "a"], "None"],
    "as a script with a #! line": [["./agent.py"], "None"],
    "as a script that pipx installed": [["./isolated"], "None"],
    "from a shell that sets PYTHONPATH": [["sh", "-c", "PYTHONPATH=src python agent.py | cat"], "src"],
    "from a package's script": [["npm", "run", "-s", "agent"], "None"],
    "under pytest": [["python", "-m", "pytest", "-q", "-s", "test_agent.py"], "None"],
  };
  for (const [name, [command, pythonPath]] of Object.entries(COMMANDS)) {
    it(`works ${name}, and leaves no trace in PYTHONPATH`, async () => {
      const files = {
        "agent.py": `#!/usr/bin/env python3\n${AGENT}`,
        isolated: `#!${python()} -E\n${AGENT}`,
        "test_agent.py": "def test_agent():\n    import agent",
        "package.json": JSON.stringify({ scripts: { agent: "python agent.py" } }),
      };
      const agent = pythonAgent(files, await startProvider(), { command });
      for (const file of ["agent.py", "isolated"]) fs.chmodSync(path.join(agent.cwd, file), 0o755);
      const [recorded, replayed] = [await agent.record(), await agent.replay()];
      expect(recorded.stderr).not.to.include("warning");
      expect(replayed.code, replayed.stderr).to.equal(0);
      expect(replayed.stdout.split("\n")[0]).to.equal(recorded.stdout.split("\n")[0]).and.include(`) ${pythonPath}`);
      expect(agent.read("effects")).to.equal("x");
    });
  }

  it("refuses a Python that would not join the replay, and one that installs packages", async () => {
    const agent = pythonAgent(AGENT, await startProvider());
    await agent.record();
    for (const line of ["python -I agent.py", "python -uE agent.py", "python -m pip install a && python agent.py"]) {
      const { code, stderr } = await agent.rewind(["replay", "s", "--", "sh", "-c", line]);
      expect([code, stderr.includes("would run for real")], line).to.eql([3, true]);
    }
    expect(agent.read("effects")).to.equal("x");
  });

  it("still loads the user's own sitecustomize", async () => {
    const files = { "agent.py": AGENT, "lib/sitecustomize.py": 'print("customized")' };
    const { stdout } = await pythonAgent(files, await startProvider()).record({ env: { PYTHONPATH: "lib" } });
    expect(stdout).to.match(/^customized\n.* lib\n$/);
  });

  it("gives an experiment each session's own arguments", async () => {
    const server = await startProvider();
    const agent = pythonAgent(AGENT, server);
    for (const id of ["a", "b"]) await agent.rewind(["record", "--id", id, "--", "python", "agent.py", `word-${id}`]);
    const flags = ["--append-user", "thanks", "--goal-contains", "thanks", "--json"];
    const { stdout, stderr } = await agent.rewind(["experiment", "a", "b", ...flags, "--", "python", "agent.py"]);
    expect(JSON.parse(stdout).counts, stderr).to.include({ better: 2 });
    expect(
      server.requests
        .slice(2)
        .map(({ body }) => /word-./.exec(body)[0])
        .sort(),
    ).to.eql(["word-a", "word-b"]);
    expect(agent.read("effects")).to.equal("xx");
  });

  it("replays a run that Ctrl-C ended", async () => {
    const server = await startProvider();
    const code =
      'import time\nfrom model import ask\nask("a")\ntry:\n  print("ready", flush=True)\n  time.sleep(600)\nexcept KeyboardInterrupt:\n  print(ask("bye"))';
    const agent = pythonAgent(code, server);
    const options = { cwd: agent.cwd, env: server.env, detached: true };
    const run = startRewind(["record", "--id", "s", "--", python(), "agent.py"], options);
    await run.printed("ready");
    process.kill(-run.child.pid, "SIGINT");
    await agent.replaysAs(await run.done);
  });

  it("gives the agent no child to wait for, and lets its signal handlers make calls at any time", async () => {
    const code = `
import os, signal, time, rewind_otel
try: os.wait()
except ChildProcessError: print("no child")
@rewind_otel.tool
def size(text): return len(text)
signal.signal(signal.SIGALRM, lambda *_: time.time())
signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
print([size(str(number) * 2_000_000) for number in range(5)])
signal.setitimer(signal.ITIMER_REAL, 0)`;
    const { stdout, stderr } = await pythonAgent(code, await startProvider()).record();
    expect(stdout).to.equal(`no child\n[${Array(5).fill(2000000).join(", ")}]\n`);
    expect(stderr).to.include("Recorded 5 steps");
  });

  it("lets the agent run on, and says so, when its engine is killed while recording", async () => {
    const code = `
import json, os, time
from model import ask
print(ask("one"))
engine = json.loads(open(os.environ["REWIND_CHANNEL"] + "/reports.jsonl").readline())["pid"]
os.kill(engine, 9)
time.sleep(0.1)
print(ask("two"), os.popen("echo three").read(), os.listdir(".") != [], os.environ["OPENAI_BASE_URL"])`;
    const { stdout, stderr } = await pythonAgent(code, await startProvider()).record();
    expect(stdout, stderr).to.match(/You said two \(\w+\) three\n True http/);
    expect(stderr).to.include("recording has failed");
  });
});
