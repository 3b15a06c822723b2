import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { createRewind } from "rewind-otel";
import { project, rewindInProcess, start } from "../support/cli.js";
import { QUICK_FETCH } from "../support/quick-fetch.js";
import { startProvider } from "../support/servers.js";

/** It keeps notes in a file, and runs a command when it is told to. */
const HANDLER = `${QUICK_FETCH}
import { execSync } from "node:child_process";
import fs from "node:fs";
fs.appendFileSync("loaded.txt", "loaded\\n");
export async function handle(input = { text: "none", runs: true }) {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: input.text }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  fs.appendFileSync("notes.txt", (await response.json()).choices[0].message.content + "\\n");
  const ran = input.runs ? execSync("echo ran >> ran.txt; echo done").toString().trim() : "idle";
  return ran + " after " + fs.readFileSync("notes.txt", "utf8").trim().split("\\n").length;
}`;

async function recorded(main, command) {
  const provider = await startProvider();
  const cwd = project({
    "handler.mjs": HANDLER,
    "typed.ts": 'export { handle } from "./handler.mjs";',
    "main.mjs": main,
  });
  const cli = (args, env = provider.keyless) => rewindInProcess(args, { cwd, env });
  const options = { cwd, env: provider.env };
  const run = await (command ? cli(command, provider.env) : start(process.execPath, ["main.mjs"], options).done);
  expect(run.code, run.stderr).to.equal(0);
  const written = () =>
    ["loaded.txt", "notes.txt", "ran.txt"].map((name) => fs.readFileSync(path.join(cwd, name), "utf8"));
  return { cwd, cli, run, written, before: written() };
}

describe("files and commands, for a handler and for the library under the command line", () => {
  it("keeps the writes of a server's turns off the disk, and serves their commands", async () => {
    const { cli, written, before } = await recorded(`import { withSession } from "rewind-otel";
      const { handle } = await import("./handler.mjs");
      for (const text of ["one", "two"]) await withSession("writes", { input: { text } }, handle);
      await withSession("runs", { input: { text: "three", runs: true } }, handle);`);
    const writes = await cli(["replay", "writes", "--handler", "typed.ts#handle"]);
    expect([writes.code, writes.stdout], writes.stderr).to.eql([0, "idle after 4\nidle after 5\n"]);
    const runs = await cli(["replay", "runs", "--handler", "handler.mjs#handle"]);
    expect([runs.code, written()], runs.stderr).to.eql([0, before]);
  });

  it("serves the files and commands of a whole recorded process to its handler, and to the library", async () => {
    const main = `import { createRewind } from "rewind-otel";
      import { withRecording } from "rewind-otel/testing";
      import { handle } from "./handler.mjs";
      console.log("listening");
      console.log((await withRecording("inner", () => createRewind().recordRun({}, () => handle()))).result);`;
    const { cwd, cli, run, written, before } = await recorded(main, ["record", "--id", "s", "--", "node", "main.mjs"]);
    const whole = await cli(["replay", "s", "--", "node", "main.mjs"]);
    expect([whole.code, whole.stdout], whole.stderr).to.eql([0, run.stdout]);
    const handled = await cli(["replay", "s", "--handler", "handler.mjs#handle"]);
    expect([handled.code, handled.stdout], handled.stderr).to.eql([0, "done after 1\n"]);
    const inProcess = createRewind({ store: path.join(cwd, ".rewind") }).replayRun("s", () => expect.fail("It ran."));
    expect((await inProcess.catch((error) => error)).message).to.include('Step 1 of "s" is a command');
    expect([written(), fs.existsSync(path.join(cwd, "test"))]).to.eql([before, false]);
  });
});
