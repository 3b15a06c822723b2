import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { start, tempDir } from "../support/cli.js";
import { chat, toolCall, writeSession } from "../support/scripted-session.js";

const PROGRAM = fileURLToPath(new URL("operation/program.js", import.meta.url));

describe("an operation that is added with new files and one registration", () => {
  const cwd = tempDir();
  const run = (...args) => start(process.execPath, [PROGRAM, ...args], { cwd });
  let ui, url, folder;

  before(async () => {
    folder = writeSession(cwd, "trip", [chat(), toolCall("weather", "Paris", "Sunny"), chat()]);
    ui = run("ui", "--port", "0");
    url = new URL((await ui.printed("?token=")).stdout.trim());
  });
  after(() => {
    ui.child.kill("SIGINT");
    return ui.done;
  });

  async function post(name, input) {
    const headers = { origin: url.origin, authorization: `Bearer ${url.searchParams.get("token")}` };
    const response = await fetch(`${url.origin}/api/${name}`, { method: "POST", headers, body: JSON.stringify(input) });
    return { status: response.status, json: await response.json() };
  }

  it("gives the same result on the command line and from the web server", async () => {
    const json = { id: "trip", count: 2 };
    expect(JSON.parse((await run("count", "trip", "--name-prefix", "gpt", "--json").done).stdout)).to.eql(json);
    expect(await post("count", { session: "trip", namePrefix: "gpt" })).to.eql({
      status: 200,
      json: { result: json, warnings: [] },
    });
  });

  it("has its input checked in both", async () => {
    const message = "--name-prefix: it must have two letters or more";
    expect(await run("count", "trip", "--name-prefix", "g").done).to.include({
      code: 2,
      stderr: `error: ${message}\n`,
    });
    expect(await post("count", { session: "trip", namePrefix: "g" })).to.eql({ status: 400, json: { message } });
  });

  it("opens a path on the command line, and never for a web request", async () => {
    expect((await run("count", folder).done).stdout).to.equal("3 in trip\n");
    expect((await post("count", { session: folder })).json.message).to.include("There is no session");
  });
});
