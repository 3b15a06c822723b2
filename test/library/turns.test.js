import fs from "node:fs";
import { expect } from "chai";
import { FETCH_ASK, succeeded } from "../support/agent.js";
import { project, rewindInProcess, rewindJson, start, writeFiles } from "../support/cli.js";
import { startProvider } from "../support/servers.js";

const handler = (returned = "answer", system = "Be kind.") => `import { wrapTool } from "rewind-otel"; ${FETCH_ASK}
const history = new Map();
const load = wrapTool("load", async (id) => JSON.stringify(history.get(id) ?? []));
const save = wrapTool("save", async (id, messages) => void history.set(id, messages));
async function answerTo({ id, text }) {
  const messages = [...JSON.parse(await load(id)), { role: "user", content: text }];
  const content = await ask([{ role: "system", content: "${system}" }, ...messages]);
  await save(id, [...messages, { role: "assistant", content }]);
  return content;
}
const forms = {
  answer: answerTo,
  stream: (input) => new ReadableStream({ async pull(out) { out.enqueue(await answerTo(input)); out.close(); } }, { highWaterMark: 0 }),
  response: (input) => new Response(forms.stream(input).pipeThrough(new TextEncoderStream())),
  generator: async function* (input) { yield await answerTo(input); },
};
export const handle = forms.${returned};`;
const SERVER = `import { text as textOf } from "node:stream/consumers";
import { withSession } from "rewind-otel";
import { handle } from "./handler.mjs";
await Promise.all(["ann", "bob"].map(async (id) => {
  for (const text of ["one", "two", "three"]) {
    const answer = await withSession(id, { input: { id, text } }, handle);
    if (id === "ann") console.log(typeof answer === "string" ? answer : await textOf(answer.body ?? answer));
  }
}));`;
const HANDLER = ["--handler", "handler.mjs#handle"];

async function conversation(returned, run) {
  const provider = await startProvider();
  const options = { cwd: project({ "handler.mjs": handler(returned), "server.mjs": SERVER }), env: provider.env };
  const cli = (...args) => rewindInProcess(args, options);
  const printed = succeeded(await (run?.(cli) ?? start(process.execPath, ["server.mjs"], options).done));
  const recorded = provider.requests.length;
  const sent = () => provider.requests.slice(recorded).map(({ body }) => JSON.parse(body));
  return { ...options, cli, printed, answers: printed.trim().split("\n"), sent };
}

describe("the turns of a conversation", () => {
  it("replays one turn alone, and names the turns that there are", async () => {
    const { cli, answers, sent } = await conversation();
    expect(succeeded(await cli("replay", "ann", "--turn", "2", ...HANDLER))).to.equal(`${answers[1]}\n`);
    const missing = await cli("replay", "ann", "--turn", "4", ...HANDLER);
    expect([missing.code, sent()]).to.eql([2, []]);
    expect(missing.stderr).to.include("it has 3 turns");
  });

  it("keeps a fork's edits in every later turn, and gives those turns the fork's answers", async () => {
    const { cli, answers, sent } = await conversation();
    const edits = ["--system", "Be brief.", "--model", "gpt-4o", "--tool-miss", "stub"];
    const forked = succeeded(await cli("fork", "ann", "--turn", "2", ...edits, ...HANDLER)).split("\n");
    expect(forked[0]).to.equal(answers[0]);
    expect(forked[1]).not.to.equal(answers[1]);
    expect(sent().map(({ model, messages }) => [model, ...messages.map(({ content }) => content)])).to.eql([
      ["gpt-4o", "Be brief.", "one", answers[0], "two"],
      ["gpt-4o", "Be brief.", "one", answers[0], "two", forked[1], "three"],
    ]);
  });

  it("stops a fork at a history that quotes the parent's answer inside other text", async () => {
    const { cwd, env, cli } = await conversation();
    const transcript = `(history.get(id) ?? []).map(({ role, content }) => ({ role, content: "> " + content }))`;
    writeFiles(cwd, {
      "handler.mjs": handler().replace("history.get(id) ?? []", transcript),
      "quoted.mjs": SERVER.replace('"ann", "bob"', '"cy"'),
    });
    succeeded(await start(process.execPath, ["quoted.mjs"], { cwd, env }).done);
    const { code, stderr } = await cli(
      "fork",
      "cy",
      "--turn",
      "2",
      "--response",
      "New.",
      "--tool-miss",
      "stub",
      ...HANDLER,
    );
    expect(code, stderr).to.equal(3);
    expect(stderr.replace(/\s+/g, " ")).to.include("(tool load) cannot be served: its result quotes an answer");
  });

  it("promotes one turn, and asks the model again only with a flag", async () => {
    const { cwd, cli, sent } = await conversation();
    writeFiles(cwd, { "handler.mjs": handler("answer", "Be brief.") });
    const promote = (...flags) => cli("promote", "ann", "--turn", "3", "--out", "test", ...flags, ...HANDLER);
    const refused = await promote();
    expect([refused.code, sent(), fs.existsSync(`${cwd}/test/ann.test.mjs`)]).to.eql([3, [], false]);
    expect(refused.stderr.replace(/\s+/g, " ")).to.match(/1 model call .* asked again.* 150 tokens.*--drift live/);

    succeeded(await promote("--drift", "live", "--tool-miss", "stub"));
    const test = () => start(process.execPath, ["--test", "test/ann.test.mjs"], { cwd }).done;
    succeeded(await test());
    writeFiles(cwd, { "handler.mjs": handler() });
    expect([(await test()).code, sent().length]).to.eql([1, 1]);
  });

  for (const returned of ["stream", "response", "generator"]) {
    it(`keeps the calls of a returned ${returned} in its turn`, async () => {
      const { cli, printed } = await conversation(returned);
      expect(succeeded(await cli("replay", "ann", ...HANDLER))).to.equal(printed);
    });
  }

  it("gives each conversation a session when the whole server is recorded", async () => {
    const { cwd, cli, printed } = await conversation("answer", (run) =>
      run("record", "--id", "all", "--", "node", "server.mjs"),
    );
    const sessions = await rewindJson(["list"], { cwd });
    expect(sessions.map(({ id, stepCount }) => `${id} ${stepCount}`)).to.have.members(["all 18", "ann 9", "bob 9"]);
    expect(succeeded(await cli("replay", "ann", ...HANDLER))).to.equal(printed);
    expect(succeeded(await cli("replay", "all", "--", "node", "server.mjs"))).to.equal(printed);
  });

  it("advises a handler, and invents no command", async () => {
    const { cli } = await conversation();
    const said = [await cli("doctor", "ann"), await cli("inspect", "ann"), await cli("replay", "ann")];
    const text = said.map(({ stdout, stderr }) => stdout + stderr);
    expect(text[0]).to.include("--handler");
    expect(text.join()).not.to.include("node agent.js");
  });
});
