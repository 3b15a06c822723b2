import { expect } from "chai";
import { project, rewindInProcess, rewindJson, writeFiles } from "./cli.js";

/** Puts `openai` and `ask(text, extra)` in an agent's scope. */
export const ASK = `
import OpenAI from "openai";
const openai = new OpenAI();
const ask = async (content, extra) => {
  const request = { model: "gpt-4o-mini", messages: [{ role: "user", content }], ...extra };
  return (await openai.chat.completions.create(request)).choices[0].message.content;
};
`;

/** An agent in a project of its own, with the commands that a user would run on it as session "s". */
export function agentProject(source, server, { files, command } = {}) {
  return agentIn(project({ "agent.mjs": source, ...files }), server, command);
}

/** The same in a folder that is there. */
export function agentIn(cwd, server, command = ["node", "agent.mjs"]) {
  const run = (verb, flags, env, options) =>
    rewindInProcess([...verb, ...flags, "--", ...command], { cwd, ...options, env: { ...env, ...options?.env } });
  return {
    cwd,
    fork: (flags = [], options = {}) => run(["fork", "s"], flags, server?.env, options),
    edit: (text, name = "agent.mjs") => writeFiles(cwd, { [name]: text }),
    record: (flags = [], options = {}) => run(["record", "--id", "s"], flags, server?.env, options),
    replay: (flags = [], options = {}) => run(["replay", "s"], flags, server?.keyless, options),
    rewind: (...args) => rewindInProcess(args, { cwd }),
    json: (...args) => rewindJson(args, { cwd }),
  };
}

/** Like `ASK`, with no package. It takes a question, or all the messages. */
export const FETCH_ASK = `const ask = async (content) => {
  const messages = Array.isArray(content) ? content : [{ role: "user", content }];
  const body = JSON.stringify({ model: "gpt-4o-mini", messages });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return (await response.json()).choices[0].message.content;
};`;

/** The output of a program that must have ended with 0. */
export function succeeded({ code, stdout, stderr }) {
  expect(code, stdout + stderr).to.equal(0);
  return stdout;
}

/** Records, then replays, and requires the same stdout and exit code with no further request to the server. */
export async function roundTrip(source, server, options) {
  const agent = agentProject(source, server, options);
  const recorded = await agent.record();
  expect(recorded.code, recorded.stderr).to.equal(options?.code ?? 0);
  const requests = server?.requests.length;
  const replayed = await agent.replay();
  expect(replayed.stderr).to.include("matched");
  expect(replayed.stdout).to.equal(recorded.stdout);
  expect(replayed.code, replayed.stderr).to.equal(recorded.code);
  expect(server?.requests.length).to.equal(requests);
  return { agent, recorded, replayed, stdout: recorded.stdout };
}
