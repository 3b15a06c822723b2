import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { textOf } from "../../dist/src/providers/messages.js";
import { allText, project, ROOT, rewindInProcess, start, writeFiles } from "./cli.js";
import { QUICK_FETCH } from "./quick-fetch.js";
import { startProvider } from "./servers.js";

export const COMMAND = ["--", "node", "agent.js"];
export const GOAL = ["--goal-contains", "kind"];
export const RUN = {
  node: ["--test"],
  mocha: [path.join(ROOT, "node_modules/mocha/bin/mocha.js")],
  vitest: [path.join(ROOT, "node_modules/vitest/vitest.mjs"), "run"],
};

/** Two steps, the second with a system prompt. It is both an ES module and a CommonJS one. */
export const agentSource = (system, ending = "main().then(console.log);") => `${QUICK_FETCH}
const ask = async (...messages) => {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return (await response.json()).choices[0].message.content;
};
const main = async () => {
  const content = await ask({ role: "user", content: "PREFIX" });
  return ask({ role: "system", content: ${JSON.stringify(system)} }, { role: "user", content });
};
${ending}`;

/** A project with the session "s", in which the agent is rude, and its fork "fix". The model repeats its first message. */
export async function forkedProject({ files, flags = [], system = "Be kind." } = {}) {
  const provider = await startProvider(({ messages }) => textOf(messages[0]).toLowerCase());
  const place = { cwd: project({ "package.json": "{}", "agent.js": agentSource("Be rude."), ...files }) };
  const cli = (args, env = provider.keyless) => rewindInProcess(args, { cwd: place.cwd, env });
  for (const args of [
    ["record", "--id", "s"],
    ["fork", "s", "1", "--id", "fix", "--system", system],
  ]) {
    const { code, stderr } = await cli([...args, ...flags, ...COMMAND], provider.env);
    expect(code, stderr).to.equal(0);
  }
  provider.requests.length = 0;
  return Object.assign(place, {
    provider,
    cli,
    setPrompt: (prompt, ending) => writeFiles(place.cwd, { "agent.js": agentSource(prompt, ending) }),
    fixture: () => allText(path.join(place.cwd, "test/recordings")),
    /** As a checkout on another machine: elsewhere, and with no store. */
    move() {
      fs.rmSync(path.join(place.cwd, ".rewind"), { recursive: true });
      fs.renameSync(place.cwd, `${place.cwd} moved`);
      place.cwd += " moved";
    },
    async test(env = provider.keyless, args = RUN.node, folder = ".") {
      const { code, stdout, stderr } = await start(process.execPath, args, { cwd: path.join(place.cwd, folder), env })
        .done;
      return { code, output: stdout + stderr };
    },
  });
}
