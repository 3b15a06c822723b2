import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { listSessions } from "../../dist/src/catalog/listing.js";
import { openSession } from "../../dist/src/catalog/locate.js";
import { differingFields } from "../../dist/src/inspect/diff/changes.js";
import { diffSessions } from "../../dist/src/inspect/diff/diff-sessions.js";
import { RowComparer } from "../../dist/src/inspect/diff/histories.js";
import { rowView } from "../../dist/src/inspect/page/step-view.js";
import { staticPage } from "../../dist/src/operations/report/static-page.js";
import { rewindInProcess, tempDir } from "../support/cli.js";
import { chat, writeSession } from "../support/scripted-session.js";
import { longConversation, words } from "../support/ui/long-session.js";

const asking = (messages) => chat({ "rewind.request.body": JSON.stringify({ model: "gpt-4o-mini", messages }) });
const turn = (name) => ["assistant", "user"].map((role) => ({ role, content: words(`${role} ${name}`, 8) }));

async function stored(steps) {
  const cwd = tempDir();
  writeSession(cwd, "s", steps);
  const store = openStore(path.join(cwd, ".rewind"));
  return { cwd, store, session: await openSession("s", store) };
}

/** Makes it a failure to expand a late request. */
function withoutExpanding(session) {
  for (const { payload, kind, step } of session.steps.slice(30))
    if (kind === "model") payload.requestBody = () => expect.fail(`Step ${step} was expanded.`);
  return session;
}

/** What the page of a report answers for each row. */
async function rowsInPage(page) {
  const [, textContent] = /id="embedded">(.*?)<\/script>/s.exec(page);
  globalThis.document = { getElementById: () => ({ textContent }) };
  const { buildSync } = await import("esbuild");
  const [{ text }] = buildSync({
    entryPoints: ["src/ui/page/report.ts"],
    bundle: true,
    write: false,
    format: "cjs",
  }).outputFiles;
  const module = {};
  new Function("module", text)(module);
  delete globalThis.document;
  const { report, answerFromReport } = module.exports;
  return report.sessions[0].spans.map((span) => answerFromReport(report, "row", { session: "s", span }));
}

describe("a long conversation", () => {
  const EDITS = {
    keep: (messages) => messages,
    change: (messages, at) => messages.with(at % messages.length, { role: "user", content: `changed ${at}` }),
    drop: (messages, at) => messages.toSpliced(1 + (at % messages.length), 1),
    slide: (messages) => messages.toSpliced(1, 2),
    retime: (messages, at) => messages.with(0, { role: "system", content: `It is ${at % 3}.` }),
  };
  const edit = fc.record({ how: fc.constantFrom(...Array(12).fill("keep"), ...Object.keys(EDITS)), at: fc.nat(40) });
  const conversation = (edits) => {
    let messages = [{ role: "system", content: words("system", 30) }];
    return edits.map(({ how, at }, number) => {
      messages = [...EDITS[how](messages, at), ...turn(number)];
      return asking(messages);
    });
  };

  it("is compared row by row as it would be whole, and no difference is left out of every row", async () => {
    const pairs = fc.array(fc.oneof({ weight: 9, arbitrary: edit.map((one) => [one, one]) }, fc.tuple(edit, edit)), {
      minLength: 15,
      maxLength: 25,
    });
    const textsOf = (differing) => differing.flatMap((pair) => pair.flatMap((field) => field?.text ?? []));
    let carried = 0;
    const property = fc.asyncProperty(pairs, async (edits) => {
      const sides = await Promise.all([0, 1].map((side) => stored(conversation(edits.map((pair) => pair[side])))));
      const [a, b] = sides.map(({ session }) => session.steps);
      const [comparer, shown] = [new RowComparer(), new Set()];
      for (const [row, step] of a.entries()) {
        const { differing, carries } = comparer.compare([step, b[row]]);
        const whole = differingFields(step, b[row]);
        for (const text of textsOf(differing)) shown.add(text);
        expect(carries || differing.length > 0).to.equal(whole.length > 0);
        expect([...shown]).to.include.members(textsOf(whole));
        carried += carries;
      }
    });
    await fc.assert(property, { seed: 23, numRuns: 40 });
    expect(carried).to.be.above(20);
  });

  it("has each row in its report just as the server gives it", async () => {
    const property = fc.asyncProperty(fc.array(edit, { minLength: 15, maxLength: 25 }), async (edits) => {
      const { session, store } = await stored(conversation(edits));
      const views = await Promise.all(session.steps.map((step) => rowView(step, session)));
      expect(await rowsInPage(await staticPage(session, [], 0, store))).to.eql(JSON.parse(JSON.stringify(views)));
    });
    await fc.assert(property, { seed: 23, numRuns: 10 });
  });

  it("is compared, reported and searched without expanding its requests", async () => {
    const steps = longConversation(100, { clock: true });
    const [{ session, store }, other] = [await stored(steps), await stored(steps)];
    expect((await diffSessions(withoutExpanding(session), withoutExpanding(other.session))).same).to.equal(true);
    expect(await staticPage(session, [], 0, store)).to.include("Question 49");
    expect((await listSessions(store, { grep: words("q20", 20) })).sessions).to.have.length(1);
  });

  it("has an image in its report twice at most, however many turns resend it", async () => {
    const url = `data:image/png;base64,${words("image", 5000).replaceAll(" ", "A")}`;
    const first = { role: "user", content: [{ type: "image_url", image_url: { url } }] };
    const steps = Array.from({ length: 12 }, (_, count) =>
      asking([first, ...Array.from({ length: count }, (_, at) => turn(at)).flat()]),
    );
    const { session, store } = await stored(steps);
    expect((await staticPage(session, [], 0, store)).split(url.slice(-1000))).to.have.length(3);
  });

  describe("as an exported file", () => {
    let long;
    before(async () => {
      long = await stored(longConversation(700));
    });
    const run = (...args) => rewindInProcess(args, { cwd: long.cwd });
    const sizeOf = (name) => fs.statSync(path.join(long.cwd, name)).size;
    const bodiesOf = ({ steps }) => steps.map(({ payload }) => payload.requestBody().data);

    it("holds its history once unless it is plain, and is imported whole", async () => {
      expect((await run("export", "s", "--out", "e.jsonl")).stderr).to.include("--plain");
      expect((await run("export", "s", "--out", "plain.jsonl", "--plain")).stderr).to.equal("");
      expect(sizeOf("e.jsonl")).to.be.below(sizeOf("plain.jsonl") / 20);
      expect((await run("import", "e.jsonl", "--store", "other")).code).to.equal(0);
      const imported = await openSession("s", openStore(path.join(long.cwd, "other")));
      expect(imported.fidelity).to.equal("exact");
      expect(bodiesOf(imported)).to.eql(bodiesOf(long.session));
    });

    it("is incomplete when a span that others repeat has been cut from it", async () => {
      const request = JSON.parse((await run("export", "s")).stdout.split("\n")[0]);
      for (const { scopeSpans } of request.resourceSpans) scopeSpans[0].spans.splice(100, 1);
      fs.writeFileSync(path.join(long.cwd, "cut.jsonl"), JSON.stringify(request));
      expect((await run("import", "cut.jsonl", "--store", "cut")).stderr).to.include(
        "repeats text from an earlier one",
      );
      expect((await openSession("s", openStore(path.join(long.cwd, "cut")))).fidelity).to.equal("incomplete");
    });
  });
});
