import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../support/cli.js";

const run = promisify(execFile);

/** The path of a program from conda-forge, or the one that `variable` names. */
export async function installConda(variable, program, spec) {
  const script = `source .ci/prerequisites.sh
    need_conda "$@"
    [[ -z $missing ]] || { echo "These tests need:$missing" >&2; exit 1; }
    printf %s "\${!1}"`;
  return (await run("bash", ["-c", script, "install", variable, program, spec], { cwd: ROOT })).stdout;
}

/** Several agents need Node 22 or later. This is the Node 24 that CI uses. */
export const installNode = () => installConda("TEST_NODE_24", "node", "nodejs=24");

/** Gives a folder in which `spec` is installed. It is kept between runs, and gets its name only when it is complete. */
export async function installPackage(spec, node) {
  const folder = path.join(os.tmpdir(), "rewind-otel-real", spec.replace("/", "+"));
  if (fs.existsSync(folder)) return folder;

  const staging = `${folder}-installing-${process.pid}`;
  const env = { ...process.env, PATH: [path.dirname(node), process.env.PATH].join(path.delimiter) };
  fs.mkdirSync(staging, { recursive: true });
  try {
    await run("npm", ["install", "--prefix", staging, "--ignore-scripts", "--no-audit", "--no-fund", spec], { env });
    fs.renameSync(staging, folder);
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}
