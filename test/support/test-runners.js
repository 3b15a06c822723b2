/** Checks of `withRecording` that hold under any test runner. `args` start the runner, as arguments of Node. */
import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { allText, project, start, writeFiles } from "./cli.js";
import { EFFECT } from "./effects.js";
import { startProvider } from "./servers.js";

export const testFile = (imports, prompt, check = "You said") => `${imports}
import assert from "node:assert";
import { withRecording } from "rewind-otel/testing";
it("greets", () => withRecording("greets a customer", async () => {
  const { default: OpenAI } = await import("openai");
  const answer = await new OpenAI().chat.completions.create({ model: "m", messages: [{ role: "user", content: "${prompt}" }] });
  assert.match(answer.choices[0].message.content, /${check}/);
}));`;

export async function recordsThenReplays(args, imports = "") {
  const provider = await startProvider();
  const cwd = project({ "a.test.mjs": testFile(imports, "hello") });
  const run = (env) => start(process.execPath, [...args, "a.test.mjs"], { cwd, env }).done;
  for (const env of [provider.env, { ...provider.keyless, CI: "true" }]) {
    const { code, stdout, stderr } = await run(env);
    expect(code, stdout + stderr).to.equal(0);
  }
  writeFiles(cwd, { "a.test.mjs": testFile(imports, "goodbye") });
  const drifted = await run(provider.env);
  expect(drifted.code).to.equal(1);
  expect(drifted.stdout + drifted.stderr).to.include("[-hello-]{+goodbye+}");
  expect(provider.requests).to.have.length(1);
}

export const FILES = ["billing", "orders", "shipping"];

/** Ten scenarios: a first call that every prompt shares, a tool, and a call with the department's own prompt. */
export const scenarios = (department, imports = "") => `${imports}
import assert from "node:assert";
import { wrapTool } from "rewind-otel";
import { withRecording } from "rewind-otel/testing";
import { prompts } from "./prompts.mjs";
${EFFECT}
const lookUp = wrapTool("lookUp", async (number) => effect("lookUp"));
const ask = async (content) => {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return (await response.json()).choices[0].message.content;
};
for (let number = 0; number < 10; number++) {
  it("${department} " + number, () => withRecording("${department}-" + number, async () => {
    await ask("classify " + number);
    await lookUp(number);
    assert.doesNotMatch(await ask(prompts.${department} + " " + number), /rude 3/);
  }));
}`;
export const prompts = (billing) => ({
  "prompts.mjs": `export const prompts = { billing: "${billing}", orders: "o", shipping: "s" };`,
});

export async function recordedSuite(args, files) {
  const provider = await startProvider();
  const cwd = project({ ...prompts("kind"), ...files });
  const run = async (env) => {
    const { code, stdout, stderr } = await start(process.execPath, args, { cwd, env: { ...provider.env, ...env } })
      .done;
    return { code, output: stdout + stderr };
  };
  const first = await run();
  expect(first.code, first.output).to.equal(0);
  const folder = path.join(cwd, "test/recordings");
  const fixtures = () => new Map(fs.readdirSync(folder).map((name) => [name, allText(path.join(folder, name))]));
  const changedSince = (before) =>
    [...fixtures()].filter(([name, text]) => before.get(name) !== text).map(([name]) => name);
  return { provider, cwd, run, fixtures, changedSince };
}

/** `from` is the module that exports `it`, and `config` holds the runner's own files. */
export async function endsWithOneSummary(args, from, config) {
  const files = FILES.slice(0, 2).map((file) => [`${file}.test.mjs`, scenarios(file, `import { it } from "${from}";`)]);
  const { cwd, run } = await recordedSuite(args, { ...Object.fromEntries(files), ...config });
  writeFiles(cwd, prompts("brief"));
  const { output } = await run({ REWIND_MODE: "update" });
  expect(output.match(/Recordings: [^.]*/g), output).to.deep.equal([
    "Recordings: 10 updated, 0 new, 10 unchanged, 0 failed",
  ]);
}
