import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { project, rewind, rewindJson, start, writeFiles } from "../../support/cli.js";

function given(variable) {
  const path = process.env[variable];
  if (!path) throw new Error(`Set ${variable} to a Python with the packages that .ci/run lists, or run .ci/run.`);
  return path;
}

/** A Python with the provider SDKs, the HTTP clients, FastAPI, pytest and OpenTelemetry. `.ci/run` installs one. */
export const python = () => given("TEST_PYTHON");

/** The oldest version that we support, with the standard library alone. */
export const oldestPython = () => given("TEST_PYTHON_OLDEST");

/** `ask(text)` calls the model with the standard library alone. */
export const ASK = `
import json, os, urllib.request
def ask(text):
    body = json.dumps({"model": "gpt-4o-mini", "messages": [{"role": "user", "content": text}]}).encode()
    headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]["content"]
`;

/** A project with `agent.py`, or with these files, whose sessions are named `s`. */
export function pythonAgent(files, server, { interpreter = python(), command = [interpreter, "agent.py"] } = {}) {
  const cwd = project({ "model.py": ASK, ...(typeof files === "string" ? { "agent.py": files } : files) });
  const PATH = [path.dirname(interpreter), path.dirname(process.execPath), process.env.PATH].join(path.delimiter);
  const run = (args, { env, ...more } = {}) => rewind(args, { cwd, env: { PATH, ...server.env, ...env }, ...more });
  const agent = {
    cwd,
    rewind: run,
    write: (changed) => writeFiles(cwd, changed),
    read: (name) => (fs.existsSync(path.join(cwd, name)) ? fs.readFileSync(path.join(cwd, name), "utf8") : undefined),
    alone: () => start(command[0], command.slice(1), { cwd, env: server.env }).done,
    record: (options) => run(["record", "--id", "s", "--", ...command], options),
    replay: (flags = [], options = {}) => run(["replay", "s", ...flags, "--", ...command], options),
    fork: (step, ...flags) => run(["fork", "s", String(step), "--id", "child", ...flags, "--", ...command]),
    steps: async (id = "s") => (await rewindJson(["inspect", id], { cwd })).steps,
    /** Records, replays, and expects the same output with no request. Gives the recording's result. */
    async roundTrip(options) {
      const recorded = await agent.record(options);
      expect(recorded.code, recorded.stderr).to.equal(0);
      expect(recorded.stderr).not.to.include("warning:");
      await agent.replaysAs(recorded);
      return recorded;
    },
    async replaysAs(recorded) {
      const requests = server.requests.length;
      const replayed = await agent.replay();
      expect(replayed.code, replayed.stderr).to.equal(0);
      expect(replayed.stdout).to.equal(recorded.stdout);
      expect(server.requests).to.have.length(requests);
    },
  };
  return agent;
}
