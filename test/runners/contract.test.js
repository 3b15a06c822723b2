import path from "node:path";
import { pathToFileURL } from "node:url";
import { agentRunner } from "../../dist/src/operations/agent.js";
import { functionRunner } from "../../dist/src/runners/function/function-runner.js";
import { resendRunner } from "../../dist/src/runners/resend/resend-runner.js";
import { cleanEnv, project } from "../support/cli.js";
import { QUICK_FETCH } from "../support/quick-fetch.js";
import { runnerContract } from "../support/runner-contract.js";

/** Does what `SCRIPT` lists. A connection that fails is caught, as an agent with a fallback would. */
const AGENT = `
import net from "node:net";
const post = async (url, key, body) => {
  const headers = { authorization: "Bearer " + key, "content-type": "application/json" };
  return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
};
export async function act({ SCRIPT, OPENAI_BASE_URL, OPENAI_API_KEY } = process.env) {
  const said = [];
  for (const { ask, custom, connect } of JSON.parse(SCRIPT)) {
    if (connect) await new Promise((done) => net.connect(connect, "127.0.0.1").on("error", () => {}).on("close", done).resume());
    if (custom) said.push((await post(OPENAI_BASE_URL + "/generate", OPENAI_API_KEY, { prompt: custom })).text);
    if (!ask) continue;
    const request = { model: "gpt-4o-mini", messages: [{ role: "user", content: ask }] };
    said.push((await post(OPENAI_BASE_URL + "/chat/completions", OPENAI_API_KEY, request)).choices[0].message.content);
  }
  return said.join("|");
}
export const handle = () => act();
`;
const cwd = project({
  "agent.mjs": AGENT,
  "main.mjs": `${QUICK_FETCH}import { act } from "./agent.mjs"; console.log(await act());`,
});
const { act } = await import(pathToFileURL(path.join(cwd, "agent.mjs")));

const launched = (agent) => (env) =>
  agentRunner(agent, { env: cleanEnv(env), cwd, stdin: "ignore", stdout: "capture" });
const command = [process.execPath, "main.mjs"];
const RUNNERS = {
  command: launched({ command, proxy: false }),
  proxy: launched({ command, proxy: true }),
  function: (env, apis) => functionRunner(() => act(env), { apis }),
  handler: launched({ handler: `${cwd}/agent.mjs#handle` }),
  resend: (env) => resendRunner(env),
};

describe("the runners' contract:", () => runnerContract(RUNNERS, { handler: "function", resend: "function" }));
