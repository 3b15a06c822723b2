import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { DrawQueues } from "../../../dist/src/engine/entropy/draw-queues.js";
import { agentProject } from "../../support/agent.js";
import { ONE_STEP } from "../../support/one-step.js";

/** A program that draws once more when it is given an argument, as a first run's set-up would. */
const program = (padding, [stamp, setUp, session, request]) =>
  `${padding};const ${stamp}=()=>Date.now()+":"+Math.random();function ${setUp}(){return ${stamp}()}` +
  `function ${session}(){return ${stamp}()}function ${request}(){return Math.random()}` +
  `if(process.argv[2])${setUp}();console.log(${session}(),${request}(),${session}());${ONE_STEP}`;

const NAMED = ["timeStamp", "firstRun", "newSession", "newRequest"];
const LONG_LINE = `/*${"x".repeat(300_000)}*/`;

describe("draws in packages and bundles", () => {
  const replay = (agent, script) => agent.rewind("replay", "s", "--", "node", script);

  it("have a queue for each place in a package, wherever it is installed and after an upgrade", async () => {
    const installed = "node_modules/@my/cli/main.js";
    const files = { [installed]: program("", NAMED) };
    const agent = agentProject("", undefined, { files, command: ["node", installed, "--first-run"] });
    const { stdout } = await agent.record();
    expect(stdout).to.match(/^\d{13}:0\.\d+ 0\.\d+ \d{13}:0\.\d+\n$/);

    const moved = `node_modules/.pnpm/cli@1/${installed}`;
    agent.edit(program("", NAMED), moved);
    fs.rmSync(path.join(agent.cwd, installed));
    expect(await replay(agent, moved)).to.include({ code: 0, stdout });
    agent.edit(program("\n\nfunction added(){Math.random()}added()", NAMED), moved);
    expect(await replay(agent, moved)).to.include({ code: 0, stdout });
  });

  it("have a queue for each place on a minified line, and follow their order after a new build", async () => {
    const agent = agentProject(program(LONG_LINE, [..."abcd"]));
    const { stdout } = await agent.record();
    expect(await agent.rewind("replay", "s", "--", "node", "agent.mjs", "--first-run")).to.include({ code: 0, stdout });
    agent.edit(program(`${LONG_LINE}/* more */`, [..."wxyz"]));
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("keep their queue after an await, whoever is waiting by then", async () => {
    const installed = "node_modules/cli/main.mjs";
    const source = `async function stamp() { await 0; return Date.now() + ":" + Math.random(); }
      const stamped = stamp();
      if (process.argv[2]) stamped.then(() => {});
      console.log(await stamped);`;
    const files = { [installed]: `async function main() { ${source} } await main(); ${ONE_STEP}` };
    const agent = agentProject("", undefined, { files, command: ["node", installed, "--watched"] });
    const { stdout } = await agent.record();
    expect(await replay(agent, installed)).to.include({ code: 0, stdout });
  });

  it("share the one queue that format 1 has for a package or a minified line", () => {
    const queues = new DrawQueues(new Map(Object.entries({ "date|sdk|": [1, 2, 3], "date|||0123abcdapp.js": [4, 5] })));
    const at = (packageName, offset, formerLines) => {
      const points = [{ packageName, file: "app.js", size: 9, offset, functionName: "" }];
      return queues.take("date", { packageName, lines: [], points, lineExists: () => true, formerLines });
    };
    const line = () => [{ hash: "0123abcd", file: "app.js" }];
    expect([at("sdk", 1), at("sdk", 2), at("sdk", 1), at("", 1, line), at("", 2, line)]).to.deep.equal([1, 2, 3, 4, 5]);
  });
});
