import { expect } from "chai";
import { agentProject } from "../../support/agent.js";
import { runsOnce } from "../../support/effects.js";

const IMPORTS = `import { wrapTool } from "rewind-otel";
import * as uuid from "uuid";
import { nanoid, customAlphabet } from "nanoid";
import { nanoid as weak } from "nanoid/non-secure";`;
const REQUIRES = `const { wrapTool } = require("rewind-otel");
const uuid = require("uuid");
const { nanoid, customAlphabet } = require("nanoid");
const { nanoid: weak } = require("nanoid/non-secure");`;
const program = (logging) => `
const makers = [uuid.v1, uuid.v4, uuid.v6, uuid.v7, nanoid, customAlphabet("abcdef", 30), weak];
wrapTool("draws", () => makers.map((make) => make()))();
${logging ? "console.error(makers.map((maker) => maker()));" : ""}
console.log(makers.map((make) => make()), uuid.validate(uuid.NIL), nanoid(5).length);`;

describe("id libraries", () => {
  for (const [file, head, command] of [
    ["agent.mjs", IMPORTS, ["node"]],
    ["agent.cjs", REQUIRES, ["node"]],
    ["agent.mts", IMPORTS, ["node", "--import", "tsx"]],
  ]) {
    it(`give the recorded ids in ${file}, past a served tool and added logging`, async () => {
      const agent = agentProject("", undefined, {
        files: { [file]: head + program(false) },
        command: [...command, file],
      });
      const { stdout } = await runsOnce(agent, [], { replays: 0 });
      expect(stdout).to.match(/'[a-f]{30}'.*true 5/s);
      agent.edit(head + program(true), file);
      expect(await agent.replay()).to.include({ code: 0, stdout });
    });
  }
});
