/** Which Python a promoted agent runs on, and what that Python needs to run its test. */
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { shellWords } from "../../base/command-line.js";
import { ownPath } from "../../base/own-files.js";
import { programName } from "../../runners/command/find-program.js";
import { PYTHON, PYTHON_MANAGER } from "../../runners/command/scripts/python.js";
import type { AgentProgram } from "../../runners/runner.js";
import { parseExport, projectPython } from "../../runners/user-module.js";
import type { Session } from "../../session/session.js";
import type { TestPlace } from "./promoted-test.js";
import { portableWord } from "./test-source.js";

/** A session that came through the proxy or from spans does not say, so the command is asked first. */
export function isPythonAgent({ handler, command = [] }: AgentProgram, { tracks }: Session): boolean {
  if (handler !== undefined) return parseExport(handler).file.endsWith(".py");
  const program = programName(command[0] ?? "");
  const first = tracks.find(({ facts }) => facts.process);
  return PYTHON.test(program) || PYTHON_MANAGER.test(program) || first?.facts.language === "python";
}

/** The command's first word, if that is a Python that only this machine has. */
export function localPython({ command: [program = ""] = [] }: AgentProgram): string | undefined {
  return path.isAbsolute(program) && PYTHON.test(programName(program)) ? program : undefined;
}

/** The words that start pytest beside the agent, and the command that must come first if they do not work yet. */
export async function pytestFor(agent: AgentProgram, { root, env }: TestPlace) {
  const [program = "", ...rest] = pythonOf(agent, { root, env });
  const python = [portableWord(program, root), ...rest];
  const has = (modules: string) =>
    promisify(execFile)(program, [...rest, "-B", "-c", `import ${modules}`], { cwd: root, env }).then(
      () => true,
      () => false,
    );
  const command = [...python, "-m", "pytest"];
  if (await has("rewind_otel.testing")) return { command };

  const packages = ["pytest", portableWord(path.dirname(ownPath("python-startup")), root)];
  // uv may be running a script that has no project, and so no environment to install in.
  if (programName(program) === "uv")
    return { command: [program, "run", ...packages.flatMap((one) => ["--with", one]), "python", "-m", "pytest"] };
  // An environment that uv made has no pip.
  const needsUv = rest.length === 0 && !(await has("pip"));
  const installer = needsUv ? ["uv", "pip", "install", "--python", ...python] : [...python, "-m", "pip", "install"];
  return { command, install: shellWords([...installer, ...packages]) };
}

function pythonOf({ command: [program = "", verb] = [] }: AgentProgram, { root, env }: TestPlace): string[] {
  if (PYTHON.test(programName(program))) return [program];
  const isManaged = /^(uv|poetry|pdm|pipenv|hatch)$/.test(programName(program)) && verb === "run";
  return isManaged ? [program, verb, "python"] : [projectPython(env, root)];
}
