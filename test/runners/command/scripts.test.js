import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { examine } from "../../../dist/src/runners/command/scripts/examine.js";
import { ASK, agentProject, roundTrip } from "../../support/agent.js";
import { cleanEnv, project } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";

const POST = `const response = await fetch(process.argv[2] + "/v1/chat/completions", {
  method: "POST",
  body: JSON.stringify({ model: "m", messages: [{ role: "user", content: process.argv[3] }] }),
});
console.log((await response.json()).choices[0].message.content);`;

describe("what a script would do besides running Node", () => {
  const cwd = project({
    "clean.sh": 'cd "$(dirname "$0")"\nrm -rf out\nexec "$@"',
    "quiet.sh": "set -eo pipefail\n. ./.env\nsay() { echo hi >&2; }\nsay\n$RUN agent.mjs",
    ".env": "RUN=node",
    "bin/tool": "#!/usr/bin/env node\n",
    "bin/report": "#!/usr/bin/env python3\n",
    "loop.sh": "sh loop.sh",
    "package.json": JSON.stringify({ scripts: { agent: "tool && touch done" } }),
  });
  const env = { PATH: `${cwd}/bin:${cleanEnv().PATH}` };
  const EFFECTS = {
    "tsc && node dist/a.js": [],
    "echo x | node a.js | tool 2>&1 | jq . >/dev/null": [],
    "cd bin && ./tool; mkdir -p out; V=$(git rev-parse HEAD) npm run -s agent": [],
    "timeout -s KILL 5 env -u A B=1 npx tsx a.ts; doppler run -- node a.js": [],
    'eval "$(fnm env)"; nvm use 22; command -v python3; "$(which node)" a.js & kill $!': [],
    "bash -o pipefail quiet.sh": [],
    "rm -rf out && node a.js": ["rm -rf out"],
    "node a.js >> log 2>/dev/null": [">> log"],
    "{ node a.js; } > out | tee copy": ["> out", "tee copy"],
    'node a.js "$(curl -s http://127.0.0.1:9)" `report`': ["curl -s http://127.0.0.1:9", "report"],
    "for f in a b; do nice python3 $f.py; done": ["nice python3 $f.py"],
    "npm ci && sed -i s/a/b/ f && git commit -am x": ["npm ci", "sed -i s/a/b/ f", "git commit -am x"],
    "trap 'rm lock' EXIT; sh clean.sh touch x": ["rm lock", "rm -rf out", 'exec "$@"'],
    "node --run agent": ["touch done"],
    "sudo -u node rm x; scripts/test; npm --prefix app ci": [
      "sudo -u node rm x",
      "scripts/test",
      "npm --prefix app ci",
    ],
    "node plan.js | sh": ["sh"],
    "echo a | xargs rm": ["xargs rm"],
    "$UNKNOWN a": ["$UNKNOWN a"],
    "sh loop.sh": ["a script that runs itself"],
    "eval 'NODE_OPTIONS= node a.js'": ["node a.js"],
  };
  for (const [script, effects] of Object.entries(EFFECTS)) {
    it(`is ${effects.join(", ") || "nothing"} for: ${script}`, () => {
      expect(examine(["sh", "-c", script], env, cwd, ["join"]).effects).to.eql(effects);
    });
  }

  const WITH_PYTHON = {
    "PYTHONPATH=src python3 -u -m agent | cat; report": [],
    "uv run --with rich agent.py && poetry run agent && pdm run python agent.py": [],
    "python -I a.py; python -m pip install a; uv sync": ["python -I a.py", "python -m pip install a", "uv sync"],
    "uv run rm x; pdm run start; poetry run python -E a.py": [
      "uv run rm x",
      "pdm run start",
      "poetry run python -E a.py",
    ],
  };
  for (const [script, effects] of Object.entries(WITH_PYTHON)) {
    it(`is ${effects.join(", ") || "nothing"}, where Python is served, for: ${script}`, () => {
      expect(examine(["sh", "-c", script], { ...env, REWIND_PYTHON: "node" }, cwd, ["join"]).effects).to.eql(effects);
    });
  }

  it("is read from a script for cmd.exe too", () => {
    const effectsOf = (script) => examine(["C:\\Windows\\cmd.exe", "/d", "/s", "/c", script], env, cwd).effects;
    expect(effectsOf("tsc && node dist\\a.js 2>NUL")).to.eql([]);
    expect(effectsOf("del out && set NODE_OPTIONS=-x&& node a.js")).to.eql(["del out", "node a.js"]);
  });
});

describe("a shell or a package's script as the command", () => {
  it("records and replays Node however the script starts it", async () => {
    const provider = await startProvider();
    const post = (what) => `post.mjs ${provider.url} ${what}`;
    const files = {
      "post.mjs": POST,
      "shims/node": `#!/bin/sh\nNODE_OPTIONS= exec ${process.execPath} "$@"`,
      "run.sh": `cd "$(dirname "\${BASH_SOURCE[0]}")"\nexport NODE_OPTIONS=--no-warnings\n${process.execPath} ${post('"$1"')}`,
      "package.json": JSON.stringify({
        scripts: {
          agent: [
            `NODE_OPTIONS=--no-warnings node ${post("own")}`,
            `env -i ${process.execPath} ${post("empty")}`,
            `sh -c 'unset NODE_OPTIONS; node ${post("nested")}' | cat`,
            "bash run.sh file",
            `PATH=./shims:$PATH node ${post("shim")}`,
          ].join(" && "),
        },
      }),
    };
    const command = ["env", "NODE_OPTIONS=", "npm", "run", "-s", "agent"];
    const agent = agentProject("", provider, { files, command });
    fs.chmodSync(path.join(agent.cwd, "shims/node"), 0o755);
    const recorded = await agent.record();
    expect(recorded.stdout.match(/(?<=said )\w+/g)).to.eql(["own", "empty", "nested", "file", "shim"]);
    expect(recorded.stderr).to.include("Recorded 5 steps").and.not.include("warning");
    expect(await agent.replay()).to.include({ code: 0, stdout: recorded.stdout });
    expect(provider.requests).to.have.length(5);
  });

  it("is stopped before it does anything twice, unless that is allowed", async () => {
    const provider = await startProvider();
    const scripts = { preagent: "echo ran >> log", agent: "node agent.mjs" };
    const options = { files: { "package.json": JSON.stringify({ scripts }) }, command: ["npm", "run", "-s", "agent"] };
    const agent = agentProject(`${ASK} console.log(await ask("hello"));`, provider, options);
    const log = () => fs.readFileSync(path.join(agent.cwd, "log"), "utf8");
    const { stdout, stderr } = await agent.record();
    expect(stderr).to.include("`>> log` cannot be recorded");

    for (const refused of [
      await agent.replay(),
      await agent.rewind("replay", "s", "--", "sh", "-c", scripts.preagent),
    ]) {
      expect(refused).to.include({ code: 3, stdout: "" });
      expect(refused.stderr).to.include("`>> log`").and.include("--run-effects");
    }
    expect(log()).to.equal("ran\n");
    expect(await agent.replay(["--run-effects"])).to.include({ code: 0, stdout });
    expect(log()).to.equal("ran\nran\n");
  });

  it("captures Node under a program that cannot be read", async () => {
    const provider = await startProvider();
    const command = ["awk", `BEGIN { system("NODE_OPTIONS= node post.mjs ${provider.url} hidden") }`];
    const agent = agentProject("", provider, { files: { "post.mjs": POST }, command });
    const { stdout } = await agent.record();
    expect(await agent.replay()).to.include({ code: 3, stdout: "" });
    expect(await agent.replay(["--run-effects"])).to.include({ code: 0, stdout });
    expect(provider.requests).to.have.length(1);
  });

  it("stops at a blocked connection, before the next command", async () => {
    const command = ["sh", "-c", "node agent.mjs; echo went on"];
    const { agent } = await roundTrip(`${ASK} await ask("hello");`, await startProvider(), { command });
    agent.edit(
      `${ASK} import net from "node:net"; net.connect(9, "127.0.0.1").on("error", () => {}); await ask("hello");`,
    );
    expect(await agent.replay()).to.include({ code: 3, stdout: "" });
  });
});
