/** What keeps a command from being run against a session. Each of these is found before anything starts. */
import path from "node:path";
import { option } from "../../base/advice.js";
import { shellWords } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import type { Session } from "../../session/session.js";
import { findProgram, programName } from "./find-program.js";
import { describeEffects } from "./prepare-command.js";
import type { Launch } from "./run-command.js";

const OTHER_LANGUAGE = new RegExp(
  `^(${[
    "ruby|bundle|rake|rails|rspec|php[\\d.]*|perl|lua|rscript|julia|elixir|mix|swift|dart",
    "go|cargo|java|kotlin|scala|mvnw?|gradlew?|sbt|dotnet|deno|curl|wget",
    ".+\\.(rb|php|pl|jar)",
  ].join("|")})$`,
);

/** The name of the command's program, if that is plainly neither Node nor Python, and so would not join the run. */
function otherLanguageProgram(command: readonly string[]): string | undefined {
  const names = command.map((word) => (/^(-|\w+=)/.test(word) ? "" : programName(word)));
  const program = names.find((name) => name !== "" && name !== "env");
  return program !== undefined && OTHER_LANGUAGE.test(program) ? program : undefined;
}

/** A program that ran Node when recording, such as a Ruby wrapper, is no case for the proxy. */
export function refuseOtherLanguage({ id, facts }: Session, command: readonly string[]): void {
  const program = otherLanguageProgram(command);
  if (!program || (facts.process && otherLanguageProgram(facts.command ?? []) === program)) return;
  const message = `${program} is neither Node nor Python, so without ${option("proxy")} its calls would go live. It was not started.`;
  throw new RewindError("BAD_INPUT", message, {
    next: { operation: "replay", input: { session: id, proxy: true, command } },
  });
}

/** In a session of Node processes alone, Python was not recorded, and is a program like any other. */
export function servesPython(from: Session | undefined): boolean {
  const processes = from?.tracks.filter(({ facts }) => facts.process) ?? [];
  const hasPython = processes.some(({ facts }) => facts.language === "python");
  return process.platform !== "win32" && (hasPython || processes.length === 0);
}

/** What could not be captured when recording cannot be held back now, so running it again would be a live run. */
export function refuseUncaptured({ id, steps, tracks }: Session): void {
  if (steps.length > 0 || tracks.some(({ facts }) => facts.process ?? facts.input !== undefined)) return;
  const message = `Session "${id}" captured no process, so the agent would run live. It was not started.`;
  throw new RewindError("DRIFT", message, { next: { operation: "doctor", input: { session: id } } });
}

/** Whether the only effect that was found is the command as a whole, which is then a program that we cannot read. */
export function isOneProgram(command: readonly string[], effects: string[]): boolean {
  return effects.length === 1 && effects[0] === shellWords(command);
}

/** Refuses a command that would also act for real, such as `rm -rf out && node a.js`. */
export function refuseEffects({ facts }: Session, { command, env, cwd = "." }: Launch, effects: string[]): void {
  if (isOneProgram(command, effects)) {
    const [program = ""] = command;
    const file = findProgram(program, env, cwd);
    // Starting it gives the better message.
    if (!file && process.platform !== "win32") return;
    // A version manager's shim does not show what it stands for, but the recording does.
    const wasNode = facts.process && programName(facts.command?.[0] ?? "") === programName(program);
    if (wasNode && path.basename(path.dirname(file ?? "")) === "shims" && !otherLanguageProgram(command)) return;
  }
  if (effects.length > 0) throw effectsError(effects);
}

export function effectsError(effects: string[]): RewindError {
  const message = `${describeEffects(effects)} cannot be served, and would run for real. The command was not started.`;
  const next = `Give only the command that starts the agent or, to let it all run, add ${option("runEffects")}.`;
  return new RewindError("DRIFT", message, { next });
}
