import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { otlpJson } from "../../../dist/exporters/otlp/batches.js";
import { DirectoryStore } from "../../../dist/exporters/stores/directory-store.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { chat, hexOf, plainSpan, said, user } from "../../catalog/received/spans.js";
import { allText, writeFiles } from "../../support/cli.js";
import { workspace } from "../../support/workspace.js";

const SPANS = [
  chat("a1", 0, [user("ACME-1234")], said("Hello")),
  chat("a2", 2, [user("ACME-1234"), said("Hello"), user("more")], said("Yes")),
  { ...chat("b", 4, [user("other")], said("No")), dropped: { attributes: 3 } },
];

function logsFor({ traceId, spanId, start }, texts) {
  const record = (text) => ({ traceId, spanId, timeUnixNano: start, eventName: "note", body: { stringValue: text } });
  return JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords: texts.map(record) }] }] });
}

describe("import", () => {
  it("with --id makes one sealed, redacted session, all or nothing, whose logs survive an export", async () => {
    const { dir, run, json } = workspace();
    writeFiles(dir, {
      "traces.json": otlpJson([...SPANS, { ...plainSpan("bad", 0), traceId: "xyz" }]),
      "logs.json": logsFor(SPANS[0], ["same", "same", "ACME-1234"]),
      "stray.json": logsFor(plainSpan("absent", 0), ["lost"]),
      "broken.json": "{",
    });
    const failed = await run(["import", "traces.json", "broken.json", "--id", "s"]);
    expect([failed.code, fs.existsSync(path.join(dir, ".rewind"))]).to.deep.equal([2, false]);

    const files = ["logs.json", "traces.json", "stray.json"];
    const { stdout, stderr } = await run(["import", ...files, "--id", "s", "--redact", "ACME-\\d+", "--json"]);
    expect(JSON.parse(stdout)).to.deep.equal(await json(["list"]));
    expect(JSON.parse(stdout)[0]).to.include({ id: "s", sealed: true, spans: 3 });
    expect(stderr).to.include("1 of its records").and.include("dropped 3 attributes").and.include("span is missing");
    expect(allText(path.join(dir, ".rewind"))).to.not.include("ACME-1234");

    await json(["export", "s", "--out", "out.jsonl"]);
    await json(["import", "out.jsonl", "--id", "again"]);
    const store = new DirectoryStore(path.join(dir, ".rewind"));
    const [before, after] = await Promise.all(["s", "again"].map((id) => openSession(id, store)));
    expect(before.spans[0].events.map(({ body }) => body).join()).to.match(/^same,same,__REDACTED/);
    expect(after.spans[0].events).to.deep.equal(before.spans[0].events);
  });

  it("without --id makes a session of each conversation, once, on which other commands work", async () => {
    const { dir, run, json } = workspace({ spawned: true });
    writeFiles(dir, { "traces.json": otlpJson(SPANS), "logs.json": logsFor(SPANS[0], ["note"]) });
    const made = await json(["import", "traces.json", "logs.json"]);
    expect(made.map(({ id, spans }) => [id, spans])).to.deep.equal([
      [hexOf("b"), 1],
      [hexOf("a1"), 2],
    ]);
    const stored = allText(path.join(dir, ".rewind"));
    expect(await json(["import", "logs.json", "traces.json"])).to.deep.equal(made);
    expect(allText(path.join(dir, ".rewind"))).to.equal(stored);

    expect(await json(["verify", "latest"])).to.include({ id: hexOf("b"), state: "open-ended" });
    expect((await run(["doctor", hexOf("a2")])).stdout).to.include(`inspect ${hexOf("a1")}`);
    await json(["pack", hexOf("a1", 6), "a.rewind"]);
    expect((await json(["inspect", "a.rewind"])).steps).to.have.length(2);
  });
});
