import { start, startRewind } from "../cli.js";

/** Starts `rewind-otel ui` on a free port. `url` is what it printed, and `at(fragment)` is that of one view. */
export async function startUiCommand(cwd, env, flags = []) {
  const ui = startRewind(["ui", "--port", "0", ...flags], { cwd, env });
  const url = (await ui.printed("http://")).stdout.trim();
  return {
    url,
    at: (fragment) => `${url}#/${fragment}`,
    stop() {
      ui.child.kill("SIGINT");
      return ui.done;
    },
  };
}

/** Runs a command as it was copied. */
export function pasted(command, options) {
  return start("bash", ["-c", command], options).done;
}
