import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { captureStdio } from "./capture-stdio.js";
import { HOOKED_PACKAGES, lendPackages } from "./lent-packages.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = path.join(ROOT, "dist/cli.js");

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "rewind-test-")));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

/** An empty folder that is removed when the tests end. */
export function tempDir() {
  return fs.mkdtempSync(path.join(scratch, "t-"));
}

let lent;

/** Our development dependencies: as they are installed for files that import a hooked one, and else quicker to load. */
function packagesFor(files) {
  const installed = path.join(ROOT, "node_modules");
  const text = Object.values(files).join("\n");
  if (HOOKED_PACKAGES.some((name) => text.includes(`"${name}`))) return installed;
  lent ??= lendPackages(installed, tempDir());
  return lent;
}

/** A user's project: these files, and a `node_modules` with our development dependencies and `rewind-otel` itself. */
export function project(files = {}) {
  const outer = tempDir();
  const dir = path.join(outer, "project");
  fs.symlinkSync(packagesFor(files), path.join(outer, "node_modules"));
  fs.mkdirSync(path.join(dir, "node_modules"), { recursive: true });
  fs.symlinkSync(ROOT, path.join(dir, "node_modules/rewind-otel"));
  writeFiles(dir, files);
  return dir;
}

export function writeFiles(dir, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), text);
  }
}

/** None of the developer's own keys or settings, and base URLs that can only ever reach this machine. */
export function cleanEnv(extra = {}) {
  const { HOME, TMPDIR, NODE_COMPILE_CACHE } = process.env;
  const PATH = [path.dirname(process.execPath), process.env.PATH].join(path.delimiter);
  const nowhere = "http://127.0.0.1:9";
  return {
    PATH,
    HOME,
    TMPDIR,
    NODE_COMPILE_CACHE,
    OPENAI_BASE_URL: `${nowhere}/v1`,
    ANTHROPIC_BASE_URL: nowhere,
    AWS_EC2_METADATA_DISABLED: "true",
    ...extra,
  };
}

/** Starts a program. `done` gives its exit and output, and `printed(text)` waits for `text` on either stream. */
export function start(program, args, { cwd, env, input, detached } = {}) {
  const child = spawn(program, args, { cwd, env: cleanEnv(env), detached });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
      child.emit("output");
    });
  }
  if (input !== null) child.stdin.on("error", () => {}).end(input);
  const done = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  const printed = async (text) => {
    const ended = done.then(() => "ended");
    while (!(output.stdout + output.stderr).includes(text)) {
      if ((await Promise.race([once(child, "output"), ended])) === "ended") {
        throw new Error(`It ended without printing ${text}:\n${output.stdout}${output.stderr}`);
      }
    }
    return output;
  };
  return { child, done, printed };
}

export function startRewind(args, options) {
  return start(process.execPath, [CLI, ...args], options);
}

/** Runs the command line to its end. Pass `input: null` to leave its stdin open. */
export function rewind(args, options) {
  return startRewind(args, options).done;
}

const oneAtATime = pLimit(1);

/**
 * Like `rewind`, but in this process, which saves a fifth of a second. An agent still gets a process of its own.
 * The working folder and the variables belong to the whole process, so they are put back, and calls wait for each other.
 */
export function rewindInProcess(args, { cwd = process.cwd(), env, input } = {}) {
  return oneAtATime(async () => {
    const { runProgram } = await import("../../dist/src/cli/program.js");
    const before = { cwd: process.cwd(), env: { ...process.env } };
    process.chdir(cwd);
    replaceEnv(cleanEnv(env));
    const { stdout, stderr, output, restore } = captureStdio(input);
    try {
      const code = await runProgram(args.map(String), { stdout, stderr, env: process.env });
      return { code, signal: null, ...(await output()) };
    } finally {
      restore();
      process.chdir(before.cwd);
      replaceEnv(before.env);
    }
  });
}

/** The helpers run the command line in this process, unless a test asks for the built program with `spawned`. */
export const commandLineFor = ({ spawned } = {}) => (spawned ? rewind : rewindInProcess);

function replaceEnv(env) {
  for (const name of Object.keys({ ...process.env, ...env })) {
    if (env[name] === undefined) delete process.env[name];
    else process.env[name] = env[name];
  }
}

/** Runs a command with `--json`, and gives what it printed. */
export async function rewindJson(args, options) {
  const { stdout, stderr } = await commandLineFor(options)(["--json", ...args], options);
  if (!stdout) throw new Error(`No JSON came from ${args.join(" ")}:\n${stderr}`);
  return JSON.parse(stdout);
}

/** The text of every file under a folder, for checking what is and is not on disk. */
export function allText(dir) {
  const files = fs.readdirSync(dir, { recursive: true }).map((name) => path.join(dir, name));
  const texts = files.filter((file) => fs.statSync(file).isFile()).map((file) => fs.readFileSync(file, "utf8"));
  return texts.join("\n");
}
