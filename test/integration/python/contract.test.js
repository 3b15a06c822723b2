import path from "node:path";
import { agentRunner } from "../../../dist/src/operations/agent.js";
import { cleanEnv, project } from "../../support/cli.js";
import { runnerContract } from "../../support/runner-contract.js";
import { ASK, python } from "../support/python.js";

const cwd = project({
  "agent.py": `${ASK}
import contextlib, socket
def handle():
    said = []
    for step in json.loads(os.environ["SCRIPT"]):
        if "connect" in step:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", step["connect"])) as connection:
                connection.recv(9)
        if "ask" in step:
            said.append(ask(step["ask"]))
    return "|".join(said)
if __name__ == "__main__":
    print(handle())
`,
});

const launched = (agent) => (env) => {
  const own = cleanEnv({ ...env, VIRTUAL_ENV: path.resolve(python(), "../..") });
  return agentRunner(agent(), { env: own, cwd, stdin: "ignore", stdout: "capture" });
};
const RUNNERS = {
  command: launched(() => ({ command: [python(), "agent.py"], proxy: false })),
  proxy: launched(() => ({ command: [python(), "agent.py"], proxy: true })),
  handler: launched(() => ({ handler: `${cwd}/agent.py#handle` })),
};

describe("the runners' contract, with a Python agent:", () => runnerContract(RUNNERS, { handler: "command" }));
