import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { roundTrip } from "../../support/agent.js";
import { toolNames } from "../../support/effects.js";
import { startProvider } from "../../support/servers.js";

const FILES = {
  "node_modules/ai/index.js": "exports.tool = (tool) => tool;",
  "node_modules/coder/cli.cjs": `
    const { tool } = require("ai");
    const fs = require("node:fs");
    const written = new Set();
    const write = tool({ title: "write", execute: (name) => void (fs.appendFileSync(name, "x"), written.add(name)) });
    write.execute("notes.txt");
    console.log([...written], require(process.cwd() + "/plugin.cjs").execute());
    fetch(process.env.SERVER_URL);`,
  "plugin.cjs": `module.exports = require("ai").tool({ title: "plugin", execute: () => "done" });`,
};

describe("the tools of an installed agent", () => {
  it("run again with their files served, while the user's own tools stay steps", async () => {
    const options = { files: FILES, command: ["node", "node_modules/coder/cli.cjs"] };
    const { agent, stdout } = await roundTrip("", await startProvider(), options);
    expect(stdout).to.equal("[ 'notes.txt' ] done\n");
    expect(fs.readFileSync(path.join(agent.cwd, "notes.txt"), "utf8")).to.equal("x");
    expect(await toolNames(agent)).to.deep.equal(["plugin"]);
  });
});
