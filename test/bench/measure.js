import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { CLI, start, tempDir } from "../support/cli.js";

const AGENT = fileURLToPath(new URL("agent.js", import.meta.url));
const PROVIDER = fileURLToPath(new URL("provider.js", import.meta.url));

export async function startProvider() {
  const provider = start(process.execPath, [PROVIDER], { input: null });
  const { stdout } = await provider.printed("\n");
  const env = { OPENAI_BASE_URL: `http://127.0.0.1:${stdout.trim()}/v1`, OPENAI_API_KEY: "bench-key-0123456789" };
  return { env, stop: () => provider.child.stdin.end() };
}

/** One run in each mode, back to back, so that a busy moment falls on both sides of a ratio. */
export async function measureRound(scenario, env) {
  const cwd = tempDir();
  const run = async (...args) => {
    const { code, stdout, stderr } = await start(process.execPath, args, { cwd, env }).done;
    if (code !== 0) throw new Error(`${args.join(" ")} exited with ${code}:\n${stderr}`);
    return JSON.parse(stdout);
  };
  const command = ["--", process.execPath, AGENT, scenario];
  return {
    bare: await run(AGENT, scenario),
    record: await run(CLI, "record", "--id", "bench", ...command),
    inMemory: await run(AGENT, scenario, "in-memory"),
    replay: await run(CLI, "replay", "bench", ...command),
    diskBytes: folderBytes(path.join(cwd, ".rewind/bench")),
  };
}

function folderBytes(folder) {
  return fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0);
}
