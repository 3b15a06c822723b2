import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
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

/** Gives a folder that `fill(folder)` has filled. It is kept between runs, and gets its name only when it is complete. */
export async function installOnce(name, fill) {
  const folder = path.join(os.tmpdir(), "rewind-otel-real", name);
  if (fs.existsSync(folder)) return folder;

  const staging = `${folder}-installing-${process.pid}`;
  fs.mkdirSync(staging, { recursive: true });
  try {
    await fill(staging);
    fs.renameSync(staging, folder);
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}

/** Gives a folder in which the npm package `spec` is installed. */
export function installPackage(spec, node) {
  const env = { ...process.env, PATH: [path.dirname(node), process.env.PATH].join(path.delimiter) };
  return installOnce(spec.replace("/", "+"), (folder) =>
    run("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", spec], { env }),
  );
}

/** Gives the Python of an environment that holds the PyPI packages `specs`. */
export async function installPython(specs) {
  const uv = await installConda("TEST_UV", "uv", "uv");
  const python = await installConda("TEST_PYTHON_312", "python3.12", "python=3.12");
  const env = { ...process.env, UV_SYSTEM_CERTS: "1" };
  const name = `python-${createHash("sha256").update(specs.join()).digest("hex").slice(0, 16)}`;
  const folder = await installOnce(name, async (staging) => {
    await run(uv, ["venv", "--quiet", "--relocatable", "--python", python, staging], { env });
    await run(uv, ["pip", "install", "--quiet", "--python", staging, ...specs], { env });
  });
  return path.join(folder, "bin", "python");
}
