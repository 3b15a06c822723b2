import { timelineOf } from "../inspect/timeline.js";
import { rebuildProblem } from "../session/replayable.js";
import { sessionInput } from "./inputs.js";
import { defineOperation } from "./operation.js";
import { openRerun, withDetails } from "./rerun.js";

export const playBack = defineOperation({
  name: "play-back",
  summary: "Rebuild each response of a session as replay would, with no agent",
  effects: "reads",
  input: sessionInput,
  async run(input, context) {
    const { session } = await openRerun(input, context);
    const problems = session.steps.flatMap((step) => {
      const problem = rebuildProblem(step);
      return problem ? [{ step: step.step, problem }] : [];
    });
    const rebuilt = session.steps.length - problems.length;
    return withDetails({ ...(await timelineOf(session)), agentRan: false, rebuilt, problems }, { session });
  },
});
