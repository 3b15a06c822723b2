import { proxyVariables } from "../runners/proxy/routes.js";
import { type ServeEvents, serveSession } from "../runners/proxy/serve-session.js";
import { placeholderWarnings } from "../session/replayable.js";
import { portNumber } from "./inputs.js";
import { defineOperation, type OperationContext } from "./operation.js";
import { openRerun, rerunInput, withDetails } from "./rerun.js";

/** It returns once the server listens. `details.server` has the tally, and closes it. */
export const serve = defineOperation({
  name: "serve",
  summary: "Serve a session as an endpoint of the providers' APIs",
  effects: "runs-agent",
  input: rerunInput.omit({ allowHost: true }).extend({ port: portNumber }),
  async run(input, context: OperationContext & ServeEvents) {
    const { env, onDrift, onAllUsed, onEvent } = context;
    const { session, request } = await openRerun(input, context);
    const warn = (message: string) => onEvent({ type: "warning", message });
    const server = await serveSession(session, { ...request, port: input.port, env, onDrift, onAllUsed, warn });
    const { origin, steps } = server;
    placeholderWarnings(steps, "will be").forEach(warn);
    return withDetails({ id: session.id, url: origin, steps: steps.length, env: proxyVariables(origin) }, { server });
  },
});
