import { execFileSync } from "node:child_process";
import fs from "node:fs";
import zlib from "node:zlib";
import { expect } from "chai";
import { chat, editFile, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

const SECRET = "correct-horse-battery";
const ENV = { DB_PASSWORD: SECRET };

const filesIn = (folder) => fs.readdirSync(folder).map((name) => [name, fs.readFileSync(`${folder}/${name}`, "utf8")]);
const expanded = (file) => zlib.gunzipSync(fs.readFileSync(file)).toString();

describe("pack", () => {
  it("keeps the bytes of a clean session, in an archive that tar reads", async () => {
    const { dir, json } = workspace();
    const id = `görev-${"x".repeat(94)}`;
    const folder = writeSession(dir, id, [chat(), chat()]);
    expect(await json(["pack", id, "s.rewind"])).to.include({ rewritten: false, steps: 2 });
    execFileSync("tar", ["xzf", "s.rewind"], { cwd: dir, stdio: "pipe" });
    await json(["unpack", "s.rewind", "--store", "other"]);
    expect(filesIn(`${dir}/${id}`)).to.deep.equal(filesIn(folder));
    expect(filesIn(`${dir}/other/${id}`)).to.deep.equal(filesIn(folder));
  });

  it("redacts the packed copy, which stays intact and exact, and leaves the stored session alone", async () => {
    const { dir, run, json } = workspace();
    const step = chat({ prompt: `Use ${SECRET}`, answer: `Used ${SECRET}`, failure: SECRET });
    const folder = writeSession(dir, "s", [step, step], { facts: { command: ["node", "a.js", SECRET] } });
    const stored = filesIn(folder);
    expect((await run(["pack", "s", "s.rewind"], ENV)).stdout).to.include("3 spans: __REDACTED_DB_PASSWORD__");
    expect(expanded(`${dir}/s.rewind`)).not.to.include(SECRET);
    expect(filesIn(folder)).to.deep.equal(stored);
    expect(await json(["doctor", "s.rewind"])).to.include({ sealed: true, fidelity: "exact" });

    const { response } = await json(["show", "s.rewind", "1"]);
    const chunks = expanded(`${dir}/s.rewind`).match(/"rewind\.response\.chunks":"(\d+),(\d+)"/);
    expect(response.messages[0].parts[0].content).to.equal("Used __REDACTED_DB_PASSWORD__");
    expect(response.headers).to.deep.equal([["content-length", String(response.body.length)]]);
    expect(Number(chunks[1]) + Number(chunks[2])).to.equal(response.body.length);
  });

  it("applies the session's rules and new ones, and stores both", async () => {
    const { dir, json } = workspace();
    const facts = { rules: { patterns: ["ACME-\\d+"], keys: [], env: [] } };
    writeSession(dir, "s", [chat({ prompt: "ACME-123 and ORD-456" })], { facts });
    await json(["pack", "s", "s.rewind", "--redact", "ORD-\\d+"]);
    expect(expanded(`${dir}/s.rewind`)).not.to.match(/ACME-123|ORD-456/);
    expect((await json(["doctor", "s.rewind"])).rules.patterns).to.deep.equal(["ACME-\\d+", "ORD-\\d+"]);
  });

  it("does not make an unsealed session or a cut span look whole", async () => {
    const { dir, json } = workspace();
    writeSession(dir, "s", [chat({ prompt: SECRET, lost: 3 })], { sealed: false });
    expect(await json(["pack", "s", "s.rewind"], ENV)).to.include({ rewritten: true });
    expect(await json(["doctor", "s.rewind"])).to.include({ integrity: "unsealed", fidelity: "incomplete" });
  });

  it("leaves out the half line of a killed writer", async () => {
    const { dir, json } = workspace();
    fs.appendFileSync(`${writeSession(dir, "s", [chat()], { sealed: false })}/agent.jsonl`, `{"name":"${SECRET}`);
    await json(["pack", "s", "s.rewind"], ENV);
    expect(expanded(`${dir}/s.rewind`)).not.to.include(SECRET);
  });

  it("replaces a file only with --force", async () => {
    const { dir, run, json } = workspace({ spawned: true });
    writeSession(dir, "s", [chat()]);
    fs.writeFileSync(`${dir}/s.rewind`, "precious");
    expect((await run(["pack", "s", "s.rewind"])).code).to.equal(2);
    expect(fs.readFileSync(`${dir}/s.rewind`, "utf8")).to.equal("precious");
    await json(["pack", "s", "s.rewind", "--force"]);
    expect(await json(["verify", "s.rewind"])).to.include({ ok: true });
    expect(fs.readdirSync(dir)).to.have.members([".rewind", "s.rewind"]);
  });

  it("refuses an altered session, one segment of a session, and a folder that does not exist", async () => {
    const { dir, run } = workspace();
    const segment = `${writeSession(dir, "s", [chat()])}/agent.jsonl`;
    fs.copyFileSync(segment, `${dir}/lone.jsonl`);
    expect((await run(["pack", "lone.jsonl", "s.rewind"])).stderr).to.include("only one segment");
    expect((await run(["pack", "s", "nowhere/s.rewind"])).stderr).to.include("Cannot write nowhere/s.rewind");
    editFile(segment, "Hello", "Hallo");
    expect((await run(["pack", "s", "s.rewind"])).code).to.equal(1);
    expect(fs.readdirSync(dir)).to.have.members([".rewind", "lone.jsonl"]);
  });
});
