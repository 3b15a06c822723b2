import { counted } from "../../base/quantities.js";
import { timelineOf } from "../../inspect/timeline.js";
import { rebuildProblem } from "../../session/rebuild-check.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { safeLine } from "../terminal.js";
import { renderTimeline } from "../views/timeline.js";

/** `replay` with no command: rebuilds each response and prints the run. Returns the exit code. */
export async function playBack(cli: Cli, selector: string, session: Session): Promise<number> {
  const problems = session.steps.flatMap((step) => {
    const problem = rebuildProblem(step);
    return problem ? [{ step: step.step, problem }] : [];
  });
  const rebuilt = session.steps.length - problems.length;
  const timeline = await timelineOf(session);
  cli.printResult({ ...timeline, agentRan: false, rebuilt, problems }, () =>
    [
      renderTimeline(timeline, cli.out),
      "",
      ...problems.map(({ step, problem }) =>
        cli.out.paint("red", `Step ${step} cannot be served: ${safeLine(problem)}.`),
      ),
      `The session is ${session.integrity.state}; rebuilt ${rebuilt} of ${counted(session.steps.length, "response")}. No agent ran.`,
      `${cli.out.paint("dim", "next:")} ${cli.suggest("replay", selector, "--")} <your agent's command>`,
    ].join("\n"),
  );
  return problems.length > 0 || session.fidelity === "incomplete" ? ExitCode.drift : ExitCode.fine;
}
