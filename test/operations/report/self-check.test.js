import { expect } from "chai";
import { readSessionFolder } from "../../../dist/exporters/stores/session-folder.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { selfCheck } from "../../../dist/src/operations/report/self-check.js";
import { APIS } from "../../../dist/src/providers/registry.js";
import { readSession } from "../../../dist/src/session/session.js";
import { call } from "../../catalog/erasing/prune-contract.js";
import { storeWith } from "../../catalog/received/spans.js";
import { tempDir } from "../../support/cli.js";
import { chat, toolCall, writeSession } from "../../support/scripted-session.js";

const sessionOf = (steps, options) =>
  readSession(readSessionFolder(writeSession(tempDir(), "s", steps, options)), APIS);
const caughtAt = (step) => ({ result: "passed", alteredStep: step, caughtAtStep: step });

describe("the self-check", () => {
  it("catches the altered step, whatever it gave", async () => {
    for (const output of [null, 0, "", "é😀", [], {}]) {
      const session = sessionOf([chat({ prompt: "é😀" }), toolCall("find", {}, output), chat()]);
      expect(await selfCheck(session), JSON.stringify(output)).to.eql({ chain: caughtAt(1), replay: caughtAt(1) });
    }
  });

  it("works on a received session", async () => {
    const session = await openSession("s", storeWith([call("s-1", 1), call("s-2", 3)], [call("s-3", 5)]));
    expect(await selfCheck(session)).to.eql({ chain: caughtAt(1), replay: caughtAt(1) });
  });

  it("fails when the steps are not those that the chain covers", async () => {
    const session = { ...sessionOf([chat(), chat(), chat()]), files: sessionOf([chat()]).files };
    session.files.received = {};
    expect((await selfCheck(session)).chain).to.eql({ result: "failed", alteredStep: 1, caughtAtStep: null });
  });

  it("says what it could not try", async () => {
    const results = async (session) => Object.values(await selfCheck(session)).map(({ result }) => result);
    expect(await results(sessionOf([]))).to.eql(["skipped", "skipped"]);
    expect(await results(sessionOf([chat()], { sealed: false }))).to.eql(["passed", "skipped"]);
  });
});
