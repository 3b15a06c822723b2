import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { marked } from "marked";
import { FETCH_ASK } from "../support/agent.js";
import { project, rewindInProcess, startRewind, writeFiles } from "../support/cli.js";
import { sh } from "../support/coding-project.js";
import { answerModel, startServer } from "../support/servers.js";

/** Three calls. The first has no system prompt of ours, and the others carry the conversation on. */
const agent = (prompt, ending = "console.log(answer);") => `${FETCH_ASK}
const question = process.argv[2];
await ask("Route: " + question);
const messages = [{ role: "system", content: ${JSON.stringify(prompt)} }, { role: "user", content: question }];
messages.push({ role: "assistant", content: await ask(messages) }, { role: "user", content: "Go on." });
const answer = await ask(messages);
${ending}`;

function model({ messages }) {
  const [system, question = ""] = messages.map(({ parts }) => parts[0].content);
  return question.includes(system.split(" ")[0]) ? "good" : "bad";
}

const QUESTIONS = { mended: "New", broken: "Old", fine: "Old New" };
const EXPECTED = { mended: "better", broken: "worse", fine: "same" };
const COMMAND = ["--", "node", "agent.mjs"];
const GOAL = ["--goal-contains", "good"];
const changesOf = ({ stdout }) => Object.fromEntries(JSON.parse(stdout).sessions.map(({ id, change }) => [id, change]));

async function setUp({ source = agent("Old prompt"), files, questions = QUESTIONS, before } = {}) {
  const world = {};
  const provider = await startServer(async (request, response, index) => {
    if (!(await world.intercept?.(request, response, index))) await answerModel(request, response, model);
  });
  const options = { cwd: project({ "agent.mjs": source, ...files }), env: provider.env };
  if (before) sh(options.cwd, before);
  const run = (...args) => rewindInProcess(args.flat(), options);
  for (const [id, question] of Object.entries(questions)) await run("record", "--id", id, COMMAND, question);
  provider.requests.length = 0;
  return Object.assign(world, {
    ...options,
    run,
    sent: () => provider.requests.map(({ body }) => String(body)),
    edit: (text) => writeFiles(options.cwd, { "agent.mjs": text }),
    read: (name) => fs.readFileSync(path.join(options.cwd, name), "utf8"),
    start: (...args) => startRewind(args.flat(), options),
  });
}

describe("the experiment command", () => {
  it("refuses to filter a session that is outside the store", async () => {
    const { run, cwd } = await setUp();
    fs.renameSync(path.join(cwd, ".rewind/fine"), path.join(cwd, "elsewhere"));
    const { code, stderr } = await run("experiment", "mended", "./elsewhere", "--since", "1d", "--dry-run", COMMAND);
    expect([code, stderr]).to.satisfy(([code, text]) => code === 2 && text.includes("no filter can be applied"));
  });

  it("runs today's code on each session's own arguments, and exits with 1 on a regression", async () => {
    const { run, edit, sent } = await setUp();
    edit(agent("New prompt"));
    const estimate = await run("experiment", "--dry-run", COMMAND);
    expect(estimate.stdout).to.match(/It touches 3 of 3 sessions.* 3\sforks\sand\sabout\s900\stokens/s);
    expect(sent()).to.eql([]);

    const { code, stdout, stderr } = await run("experiment", GOAL, "--concurrency", 2, COMMAND);
    expect(code, stderr).to.equal(1);
    expect(stdout)
      .to.include("1 better · 1 worse · 1 same · 0 unknown")
      .and.match(/That\scould\sbe\schance/);
    expect(stderr).to.match(/^3\/3 · 900 tokens/m);
    expect(sent().filter((body) => body.includes("New prompt")))
      .to.have.length(6)
      .and.eql(sent());

    const [, words] = /^ +rewind-otel (diff broken \S+)$/m.exec(stdout);
    expect((await run(words.split(" "))).stdout).to.include("New");
    const child = JSON.parse((await run("--json", "doctor", words.split(" ")[2])).stdout);
    expect(child.command).to.eql(["node", "agent.mjs", "Old"]);
  });

  it("exits with 0 and pays nothing for code that is unchanged", async () => {
    const { run, sent } = await setUp();
    const { code, stdout } = await run("experiment", GOAL, COMMAND);
    expect([code, sent()]).to.eql([0, []]);
    expect(stdout).to.include("3 untouched").and.include("The change touches none of the sessions.");
  });

  it("does not pass a build when its budget ends it early", async () => {
    const { run } = await setUp({ questions: { a: "New a", b: "New b", c: "New c" } });
    const { code, stderr } = await run("experiment", "--system", "New prompt", "--max-rollouts", 2, GOAL, COMMAND);
    expect(code).to.equal(3);
    const [, words] = /next: rewind-otel (experiment --resume \S+ --max-rollouts 4 .*)/.exec(stderr);
    expect(await run(words.split(" "))).to.include({ code: 0 });
  });

  it("does not run one session on another's arguments or script", async () => {
    const { run, sent } = await setUp({ files: { "other.mjs": agent("Other prompt") } });
    await run("record", "--id", "other", "--", "node", "other.mjs", "Old");
    const calls = sent().length;
    const result = await run("experiment", "--json", GOAL, COMMAND, "Old");
    expect(changesOf(result)).to.eql({ mended: "unknown", broken: "same", fine: "unknown", other: "unknown" });
    expect(result.stdout).to.include("It was recorded with other.mjs Old, and the command runs agent.mjs Old.");
    expect([result.code, sent().length]).to.eql([3, calls]);
  });

  it("does not run an agent on sessions whose different inputs it cannot be given", async () => {
    const { run, sent } = await setUp({ files: { "handler.mjs": "export default () => {};" }, questions: {} });
    for (const question of ["New", "Old"]) await run("record", "--proxy", COMMAND, question);
    const calls = sent().length;
    for (const agent of [COMMAND, ["--handler", "handler.mjs"]]) {
      const { code, stderr } = await run("experiment", "--system", "New prompt", GOAL, agent);
      expect([code, sent().length], stderr).to.eql([2, calls]);
      expect(stderr).to.include("holds no input");
    }
    const alone = JSON.parse((await run("experiment", "--json", "--system", "New prompt", GOAL)).stdout);
    expect(alone.counts).to.eql({ better: 1, worse: 1, same: 0, unknown: 0 });
  });

  it("sends no key to a host that only a session's arguments name", async () => {
    const source = agent("Old prompt").replace("process.env.OPENAI_BASE_URL", "process.argv[3]");
    const { run, env, sent } = await setUp({ source, questions: {} });
    const elsewhere = await startServer((request, response) => answerModel(request, response, model));
    await run("record", COMMAND, "New", `${elsewhere.url}/v1`);
    const refused = await run("experiment", "--system", "New prompt", GOAL, COMMAND);
    expect([refused.code, elsewhere.requests.length]).to.eql([2, 3]);
    expect(refused.stderr).to.include("Only the session names the host");
    await run("experiment", "--system", "New prompt", "--base-url", env.OPENAI_BASE_URL, GOAL, COMMAND);
    expect(sent()).to.have.length(2);
  });

  it("gives a scorer the stdout of both runs", async () => {
    const files = { "scorer.mjs": 'export default ({ result }) => result === "Answer: good\\n";' };
    const { run, edit, sent } = await setUp({ files, questions: { fine: "Old" } });
    edit(agent("Old prompt", 'console.log("Answer:", answer);'));
    expect(changesOf(await run("experiment", "--json", "--scorer", "scorer.mjs", COMMAND))).to.eql({ fine: "better" });
    expect(sent()).to.eql([]);
  });

  it("judges the files that each run leaves, and touches none of the project's", async () => {
    const ending = 'process.getBuiltinModule("fs").writeFileSync("answer-" + question.length, answer);';
    const before = "git init -qb main; echo node_modules > .gitignore; git add -A; git commit -qm first";
    const world = await setUp({ source: agent("Old prompt", ending), questions: { mended: "New" }, before });
    const goal = ["--goal-command", "grep good answer-3"];
    const result = await world.run("experiment", "--json", "--system", "New prompt", goal, COMMAND);
    expect(changesOf(result)).to.eql({ mended: "better" });
    expect(world.read("answer-3")).to.equal("bad");
  });

  it("writes Markdown and JUnit XML in which a session's text stays text", async () => {
    const reason = '<b>&"x"</b> | [a](http://a) ]]> \u0007 \ud800';
    const files = {
      "scorer.mjs": `export default ({ text }) => ({ score: Number(text === "good"), reason: ${JSON.stringify(reason)} });`,
    };
    const { run, read } = await setUp({ files });
    const reports = ["--markdown", "out/summary.md", "--junit", "out/junit.xml"];
    await run("experiment", "--system", "New prompt", "--scorer", "scorer.mjs", reports, COMMAND);
    const html = marked.parse(read("out/summary.md"));
    expect(html).to.include("1 better · 1 worse").and.include("<code>rewind-otel diff broken").and.include("&lt;b&gt;");
    expect(html).to.not.match(/<b>|<a /);
    const xml = read("out/junit.xml");
    expect(xml).to.include('tests="4" failures="1"');
    expect(xml).to.include('<failure message="The score fell from 1.00 to 0.00. &#60;b&#62;&#38;&#34;x&#34;');
    expect(xml).to.include("\\u0007 \ufffd");
  });

  it("refuses bad input before it pays", async () => {
    const { run, sent, read } = await setUp({ questions: { fine: "Old" }, files: { "notes.md": "Mine." } });
    const refusals = [
      [["--system", "x", COMMAND], "needs a goal or a scorer"],
      [[GOAL, "--markdown", "notes.md"], "needs the agent"],
      [["--site", "a", GOAL, COMMAND], "say where edits apply"],
      [["--system", "x", "--junit", "agent.mjs/junit.xml", GOAL, COMMAND], "Cannot write"],
      [["--system", "x", "--set-message", "7", "y", GOAL, COMMAND], "There is no message 7"],
      [["--system", "x", GOAL, "--", "no-such-program"], "Cannot run"],
      [["missing", "--system", "x", GOAL, COMMAND], 'no session "missing"'],
      [["--resume", "latest", COMMAND], 'no experiment "latest"'],
    ];
    for (const [args, message] of refusals) {
      const { code, stderr } = await run("experiment", args.flat());
      expect([code, stderr.includes(message)], stderr).to.eql([2, true]);
    }
    expect([sent(), read("notes.md")]).to.eql([[], "Mine."]);
  });

  for (const signal of ["SIGKILL", "SIGINT"]) {
    it(`goes on after ${signal}, and asks again only the call that was under way`, async () => {
      const world = await setUp();
      const held = new Promise((resolve) => {
        world.intercept = (_, __, index) => index === 3 && (resolve() ?? true);
      });
      const { child, done } = world.start("experiment", "--system", "New prompt", GOAL, COMMAND);
      await held;
      const second = await world.run("experiment", "--resume", "latest", COMMAND);
      expect(second.stderr).to.include(`still running, as process ${child.pid}`);
      child.kill(signal);
      const { stderr } = await done;
      if (signal === "SIGINT") expect(stderr).to.match(/next: rewind-otel experiment --resume \S+ -- node agent.mjs/);

      const resumed = await world.run(
        "experiment",
        "--json",
        "--resume",
        "latest",
        "--max-tokens-spent",
        9000,
        COMMAND,
      );
      expect(changesOf(resumed)).to.eql(EXPECTED);
      expect(JSON.parse(resumed.stdout).tokensSpent).to.equal(900);
      expect(world.sent()).to.have.length(7);
      expect(JSON.parse(world.sent()[4]).messages).to.eql(JSON.parse(world.sent()[3]).messages);
    });
  }
});
