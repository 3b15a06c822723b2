import path from "node:path";
import { expect } from "chai";
import { ROOT, start, tempDir } from "../../support/cli.js";
import { python } from "./python.js";

/** With these pip needs no index: it builds with the flit-core that it can import. */
export const OFFLINE = { PIP_NO_INDEX: "1", PIP_NO_BUILD_ISOLATION: "0", PIP_NO_CACHE_DIR: "1" };

/** Runs a program to its end, and gives its code and both of its streams. */
export async function run([program, ...args], options) {
  const { code, stdout, stderr } = await start(program, args, options).done;
  return { code, output: stdout + stderr };
}

export async function succeeds(command, options) {
  const { code, output } = await run(command, options);
  expect(code, output).to.equal(0);
  return output;
}

/** The Python of a new environment, which has all the packages of `python()`, and ours if `source` says from where. */
export async function newEnvironment(source, folder = tempDir()) {
  await succeeds([python(), "-m", "venv", "--without-pip", "--system-site-packages", folder]);
  const interpreter = path.join(folder, "bin/python");
  if (source) await succeeds([interpreter, "-m", "pip", "install", source], { env: OFFLINE });
  return interpreter;
}

let shared;

/** A Python in which pip has installed our package. It is not on the path. */
export function pythonWithPlugin() {
  shared ??= newEnvironment(path.join(ROOT, "python"));
  return shared;
}

export async function pytest(cwd, env, ...args) {
  return run([await pythonWithPlugin(), "-m", "pytest", "-W", "error", ...args], { cwd, env });
}
