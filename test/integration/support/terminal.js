import { execFileSync } from "node:child_process";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, cleanEnv, tempDir } from "../../support/cli.js";
import { HANG_MS } from "../../support/hang.js";

const POLL_MS = 20;
const MAX_POLLS = HANG_MS / POLL_MS;
const running = new Set();
afterEach(() => {
  for (const stop of running) stop();
  running.clear();
});

/** Runs the command line in a real terminal: a tmux server of its own, which stops after the test. */
export function inTerminal(args, { cwd, env, launcher = [process.execPath, CLI] }) {
  const socket = path.join(tempDir(), "tmux");
  const options = { cwd, env: cleanEnv({ LANG: "C.UTF-8", ...env }), encoding: "utf8" };
  const tmux = (...words) => execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...words], options);
  const script = 'trap : INT; "$@"; echo "[exit $?]"; exec cat';
  tmux("new-session", "-d", "-x", "120", "-y", "50", "sh", "-c", script, "sh", ...launcher, ...args);
  running.add(() => tmux("kill-server"));

  /** Gives the screen once `text` is on it. */
  const shows = async (text) => {
    for (let polls = 0; ; polls++) {
      const screen = tmux("capture-pane", "-p", "-J");
      if (screen.includes(text)) return screen;
      if (polls === MAX_POLLS || screen.includes("[exit ")) throw new Error(`No ${text} on the screen:\n${screen}`);
      await sleep(POLL_MS);
    }
  };
  /** Waits for `cue`, then sends each of `keys`: text, or a name such as `Enter`. */
  const answer = async (cue, ...keys) => {
    await shows(cue);
    for (const key of keys) tmux("send-keys", key);
  };
  return { shows, answer };
}
