import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ASK } from "../integration/support/python.js";
import { CLI, rewindJson, tempDir, writeFiles } from "../support/cli.js";
import { API_KEY, nonce } from "../support/servers.js";
import { snapshot } from "../support/tree.js";
import { installConda, installPython } from "./support/install.js";
import { startModel } from "./support/model.js";
import { MODEL_URL, startNetwork } from "./support/network.js";

function succeeded(result) {
  expect(result.code, result.stderr).to.equal(0);
  return result;
}

const PROJECT = {
  ".gitignore": ".rewind\n.aider*\n__pycache__\n",
  "sum.py": "def add(a, b):\n    return a - b\n",
  "check.py":
    'import os, sum\nopen("checks.log", "a").write("ran\\n")\nassert sum.add(1, 2) == 3\nprint("passed in", os.getpid())\n',
};
const FIX = "sed -i 's/a - b/a + b/' sum.py && python check.py && git commit -qam fix";
const answersSoFar = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;

/** `answer` is the model's part, and `flags` the agent's command line. */
const AGENTS = {
  "mini-swe-agent": {
    packages: ["mini-swe-agent==2.4.6", "litellm==1.115.1"],
    command: ["mini", "--yolo", "--exit-immediately", "--model", "openai/gpt-4o-mini", "--task", "Fix add."],
    // Its cost tracking needs a module that this LiteLLM does not load by itself.
    env: { MSWEA_CONFIGURED: "true", MSWEA_COST_TRACKING: "ignore_errors" },
    answer(request) {
      const command = ["ls -l; cat sum.py; date +%N", FIX, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"][
        answersSoFar(request)
      ];
      return [
        { type: "text", content: `Next (${nonce()}).` },
        { type: "tool_call", name: "bash", arguments: { command } },
      ];
    },
  },
  aider: {
    packages: ["aider-chat==0.86.2"],
    command: [
      ...["aider", "--model", "openai/gpt-4o-mini", "--edit-format", "whole", "--yes-always", "--message", "Fix add."],
      ...["--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"],
      ...["--model-metadata-file", "../models.json", "--auto-test", "--test-cmd", "python check.py", "sum.py"],
    ],
    answer: ({ messages }) =>
      JSON.stringify(messages[0]).includes("commit message")
        ? `fix: add (${nonce()})`
        : `Fixed (${nonce()}).\n\nsum.py\n\`\`\`\ndef add(a, b):\n    return a + b\n\`\`\`\n`,
  },
};

describe("Python programs that others published", function () {
  this.timeout(15 * 60_000);
  let network, model, top, cwd;
  const git = (...args) => execFileSync("git", args, { cwd, env: { ...process.env, HOME: top }, encoding: "utf8" });
  const rewindWith =
    (bin, more) =>
    (...args) => {
      const env = {
        PATH: [bin, path.dirname(process.execPath), "/usr/bin:/bin"].join(":"),
        HOME: top,
        OPENAI_BASE_URL: `${MODEL_URL}/v1`,
        OPENAI_API_KEY: args[0] === "replay" ? undefined : API_KEY,
        LITELLM_LOCAL_MODEL_COST_MAP: "True",
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
        DO_NOT_TRACK: "1",
        ...more,
      };
      return network.start([process.execPath, CLI, ...args], { cwd, env }).done;
    };

  beforeEach(async () => {
    network = await startNetwork();
    top = tempDir();
    cwd = path.join(top, "project");
    const limits = { max_input_tokens: 128000, input_cost_per_token: 0, output_cost_per_token: 0, mode: "chat" };
    writeFiles(top, {
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
      "models.json": JSON.stringify({ "openai/gpt-4o-mini": limits }),
    });
    writeFiles(cwd, PROJECT);
    for (const args of [
      ["init", "-q"],
      ["add", "."],
      ["commit", "-qm", "start"],
    ])
      git(...args);
  });
  afterEach(() => {
    model?.close();
    network?.close();
  });

  for (const [name, { packages, command, env, answer }] of Object.entries(AGENTS)) {
    it(`${name} records, replays in the changed and the reset tree, and forks, with nothing done twice`, async () => {
      model = await startModel(network, answer);
      const rewind = rewindWith(path.dirname(await installPython(packages)), env);
      const recorded = succeeded(await rewind("record", "--id", "s", "--", ...command));
      expect(fs.readFileSync(`${cwd}/checks.log`, "utf8"), recorded.stdout).to.equal("ran\n");
      expect(git("rev-list", "--count", "HEAD")).to.equal("2\n");
      const { fidelity, steps } = await rewindJson(["inspect", "s"], { cwd });
      expect(fidelity, recorded.stderr).to.equal("exact");

      const calls = model.exchanges.length;
      const untouchedBy = async (...args) => {
        const before = snapshot(top, [".rewind"]);
        const result = succeeded(await rewind(...args, "--", ...command));
        expect(snapshot(top, [".rewind"])).to.eql(before);
        return result;
      };
      expect((await untouchedBy("replay", "s")).stderr).to.include("matched");
      git("reset", "-q", "--hard", "HEAD~");
      git("clean", "-qfd");
      expect((await untouchedBy("replay", "s")).stderr).to.include("matched");
      expect(model.exchanges).to.have.length(calls);

      const { step } = steps.find(({ kind }) => kind === "model");
      const goal = ["--goal-command", "python check.py", "--tool-miss", "live"];
      await untouchedBy("fork", "s", String(step), "--append-user", "Be quick.", ...goal);
      expect(model.exchanges[calls].body).to.include("Be quick.");
    });
  }

  async function installedWithPython(spec) {
    const python = await installPython([spec]);
    return [path.dirname(python), python];
  }
  const MANAGERS = {
    uv: async () => [path.dirname(await installConda("TEST_UV", "uv", "uv")), await installPython(["six"])],
    poetry: () => installedWithPython("poetry==2.*"),
    pipenv: () => installedWithPython("pipenv"),
  };
  for (const [name, install] of Object.entries(MANAGERS)) {
    it(`${name} run starts an agent that records and replays`, async () => {
      model = await startModel(network);
      const [bin, python] = await install();
      writeFiles(cwd, {
        "pyproject.toml": '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.10"\n',
        // Pipenv puts it in the place of ours.
        ".env": "PYTHONPATH=src\n",
        "agent.py": `${ASK}\nimport uuid\nopen("effects", "a").write("x")\nprint(ask(str(uuid.uuid4())))`,
      });
      const rewind = rewindWith(bin, { UV_PYTHON: python, UV_OFFLINE: "1" });
      const command = ["--", name, "run", "python", "agent.py"];
      const recorded = succeeded(await rewind("record", "--id", "s", ...command));
      expect(recorded.stderr).not.to.include("warning");
      expect(succeeded(await rewind("replay", "s", ...command)).stdout).to.include(
        recorded.stdout.trim().split("\n").at(-1),
      );
      expect([model.exchanges.length, fs.readFileSync(`${cwd}/effects`, "utf8")]).to.eql([1, "x"]);
    });
  }
});
