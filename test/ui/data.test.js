import path from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { listSessions } from "../../dist/src/catalog/listing.js";
import { openSession } from "../../dist/src/catalog/locate.js";
import { familyOf } from "../../dist/src/inspect/family.js";
import { findText } from "../../dist/src/inspect/page/find-text.js";
import { rowTexts } from "../../dist/src/inspect/page/row-texts.js";
import { sessionView } from "../../dist/src/inspect/page/session-view.js";
import { rowView } from "../../dist/src/inspect/page/step-view.js";
import { staticPage } from "../../dist/src/operations/report/static-page.js";
import { tempDir } from "../support/cli.js";
import { chat, toolCall, writeSession } from "../support/scripted-session.js";
import { longConversation } from "../support/ui/long-session.js";

function sessionOf(steps) {
  const dir = tempDir();
  writeSession(dir, "run", steps);
  return openSession("run", openStore(path.join(dir, ".rewind")));
}

/** A call whose messages are the user's and the model's in turn. */
function talk(...texts) {
  const messages = texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
  return chat({ "rewind.request.body": JSON.stringify({ model: "gpt-4o-mini", messages }) });
}

describe("what the web page is given", () => {
  it("puts the calls of concurrent tools each under their own", async () => {
    const inside = (seq) => ({ ...toolCall("inner", 1, 1), "rewind.within": seq });
    const { rows } = sessionView(
      await sessionOf([toolCall("a", 1, 1), toolCall("b", 1, 1), inside(1), inside(0), inside(3)]),
    );
    expect(rows.map(({ id, depth }) => `${id} at ${depth}`)).to.eql(["0 at 0", "3 at 1", "4 at 2", "1 at 0", "2 at 1"]);
  });

  it("finds what is new against the same conversation, past another that came between", async () => {
    const session = await sessionOf([talk("Paris?"), talk("Rome?"), talk("Paris?", "Hi", "And Lyon?")]);
    const { since } = (await rowView(session.steps[2], session)).step;
    expect(since.step).to.equal(0);
    expect(since.changes.map(({ before, after }) => [before, after])).to.eql([
      [null, "Hi"],
      [null, "And Lyon?"],
    ]);
  });

  it("finds text as it is typed, at the step that brought it and not at those that repeat it", async () => {
    const texts = await rowTexts(
      await sessionOf([talk("Cost (a+b)?"), talk("Cost (a+b)?", "Hi", "aab"), toolCall("sum", "(A+B)", 3)]),
    );
    expect(findText(texts, "(a+b)").map(({ span }) => span.slice(-2))).to.eql(["b0", "b2"]);
  });

  it("finds any part of a text in its JSON, however often that was escaped", () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab "\\/:,\né🙂(*'), minLength: 1 });
    const asPython = (json) =>
      json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const isFound = (before, wanted, after) => {
      const json = JSON.stringify({ text: before + wanted + after });
      const forms = [before + wanted + after, json, JSON.stringify(json), asPython(json)];
      return (
        findText(
          forms.map((text) => ({ text })),
          wanted,
        ).length === forms.length
      );
    };
    fc.assert(fc.property(text, text, text, isFound), { seed: 22, numRuns: 2000 });
    expect(findText([{ text: "say hi" }, { text: "a/b" }], '"hi')).to.eql([]);
  });

  it("gives the whole tree of a fork, and no other", async () => {
    const dir = tempDir();
    const parents = { other: undefined, root: undefined, left: "root", right: "root", leaf: "left", last: undefined };
    for (const [index, [id, parent]] of Object.entries(parents).entries()) {
      writeSession(dir, id, [chat()], {
        at: `2025-09-0${index + 1}`,
        facts: { parent: parent && { id: parent, step: 0 } },
      });
    }
    const { sessions } = await listSessions(openStore(path.join(dir, ".rewind")));
    const family = familyOf("leaf", sessions).map(({ session, depth }) => `${depth} ${session.id}`);
    expect(family).to.eql(["0 root", "1 left", "2 leaf", "1 right"]);
  });
});

describe("the page of a report", () => {
  const pageOf = (session) => staticPage(session, [], 0, openStore(tempDir()));
  const SHAPES = {
    "a growing history": {},
    "a clock in the prompt": { clock: true },
    "a sliding window": { history: 20 },
  };
  for (const [shape, options] of Object.entries(SHAPES)) {
    it(`grows with the steps and not with their square, for ${shape}`, async () => {
      const sizeOf = async (count) => (await pageOf(await sessionOf(longConversation(count, options)))).length;
      const [few, more, most] = [await sizeOf(60), await sizeOf(120), await sizeOf(180)];
      expect((most - more) / (more - few)).to.be.within(0.9, 1.1);
    });
  }

  it("does not say where the session was kept", async () => {
    const session = await sessionOf([chat()]);
    expect(await pageOf(session))
      .to.include("Be brief.")
      .and.not.include(path.dirname(session.location));
  });
});
