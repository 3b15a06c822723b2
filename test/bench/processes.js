import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { start } from "../support/cli.js";

export const program = (name) => fileURLToPath(new URL(`programs/${name}`, import.meta.url));

/** Runs Node to its end, and gives what it printed. */
export async function node(args, options) {
  const result = await start(process.execPath, args, options).done;
  if (result.code !== 0)
    throw new Error(`${args.join(" ")} ended with ${result.code ?? result.signal}:\n${result.stderr}`);
  return result;
}

/** Gives `work` the variables that point an SDK at a provider in another process. */
export async function withProvider(work) {
  const provider = start(process.execPath, [program("provider.js")], { input: null });
  try {
    const { stdout } = await provider.printed("\n");
    return await work({
      OPENAI_BASE_URL: `http://127.0.0.1:${stdout.trim()}/v1`,
      OPENAI_API_KEY: "bench-key-0123456789",
    });
  } finally {
    provider.child.stdin.end();
    await provider.done;
  }
}

export function folderBytes(folder) {
  const stats = fs.readdirSync(folder, { recursive: true }).map((name) => fs.statSync(path.join(folder, name)));
  return stats.reduce((sum, stat) => sum + (stat.isFile() ? stat.size : 0), 0);
}

export function remove(folder) {
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
}

export async function millisOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/**
 * Runs Node to its end, with `meanwhile` beside it if that is given. `cpuMs` counts the processes that it started too, and
 * `peakMiB` is that of the first alone.
 */
export async function usageOf(args, { meanwhile, codes = [0], ...options } = {}) {
  const usage = ["--import", pathToFileURL(program("report-usage.js")).href];
  const script = ["-c", '"$@"; code=$?; times >&2; exit $code', "bash", process.execPath, ...usage, ...args];
  const began = performance.now();
  const started = start("bash", script, { ...options, input: meanwhile ? null : options.input });
  await meanwhile?.(started).finally(() => started.child.stdin.end());
  const { code, stdout, stderr } = await started.done;
  if (!codes.includes(code)) throw new Error(`${args.join(" ")} ended with ${code}:\n${stdout}${stderr}`);
  const [, peak, ...parts] = /peak (\S+)\n.*\n(\d+)m(\S+)s (\d+)m(\S+)s\n$/.exec(stderr).map(Number);
  const cpuMs = 1000 * (60 * (parts[0] + parts[2]) + parts[1] + parts[3]);
  return { stdout, cpuMs, peakMiB: peak, millis: performance.now() - began };
}
