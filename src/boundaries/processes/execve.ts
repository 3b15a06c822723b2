import childProcess from "node:child_process";
import { isMainThread } from "node:worker_threads";
import { type BoundaryHost, interceptInRuns } from "../boundary.js";

type Execve = (file: string, args?: string[], env?: NodeJS.ProcessEnv) => never;

/**
 * `process.execve` would put another program in this process's place, and leave no one to record it. So the program
 * runs as a child, and this process then ends as the child did, without the exit handlers that would never have run.
 */
export function captureExecve(host: BoundaryHost): void {
  const node = process as unknown as { execve: Execve };
  if (typeof node.execve !== "function" || !isMainThread || process.platform === "win32") return;
  const execve = interceptInRuns(({ args }) => {
    const [file, [argv0, ...words] = [], env = process.env] = args as Parameters<Execve>;
    const { error, status, signal } = childProcess.spawnSync(file, words, { argv0, env, stdio: "inherit" });
    if (error) throw error;
    process.removeAllListeners("exit");
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
    process.exit(status ?? 1);
  });
  host.patch(node, "execve", execve);
}
