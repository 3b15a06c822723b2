import { execFileSync } from "node:child_process";
import fs from "node:fs";
import zlib from "node:zlib";
import { expect } from "chai";
import { Header } from "tar/header";
import { chat, editFile, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

function tar(...entries) {
  const blocks = entries.flatMap((entry) => {
    const header = Buffer.alloc(512);
    new Header({ type: "File", mode: 0o644, size: 0, ...entry }).encode(header);
    return [header, Buffer.alloc(Math.ceil((entry.size ?? 0) / 512) * 512)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

const pack = (...entries) => zlib.gzipSync(tar(...entries));
const RUN = { path: "s/run.jsonl" };
const link = (type) => pack(RUN, { path: "s/a.jsonl", type, linkpath: "s/run.jsonl" });

const REFUSED = {
  "an escaping name": [() => pack(RUN, { path: "s/../../x.jsonl" }), /points outside/],
  "a name that escapes on Windows": [() => pack({ path: "s/..\\..\\x.jsonl" }), /points outside/],
  "an absolute name": [(dir) => pack({ path: `${dir}/x.jsonl` }), /points outside/],
  "a symbolic link": [() => link("SymbolicLink"), /is a link/],
  "a hard link": [() => link("Link"), /is a link/],
  "a duplicate": [() => pack(RUN, { path: "s/RUN.jsonl" }), /twice/],
  "two sessions": [() => pack(RUN, { path: "t/a.jsonl" }), /more than one session/],
  "another kind of file": [() => pack(RUN, { path: "s/run.sh" }), /not a segment/],
  "an invalid id": [() => pack({ path: "latest/run.jsonl" }), /cannot be a session id/],
  "empty segments": [() => pack(RUN), /holds no session/],
  "an empty file": [() => "", /is empty/],
  "plain text": [() => "hello", /not a gzip archive/],
  "a gzip of something else": [() => zlib.gzipSync("hello ".repeat(500)), /no valid tar/],
  "a gzip inside the gzip": [() => zlib.gzipSync(zlib.gzipSync(tar(RUN), { level: 0 })), /no tar archive/],
  "a truncated gzip": [() => pack(RUN).subarray(0, -12), /truncated/],
  "a tar cut inside an entry": [() => zlib.gzipSync(tar({ ...RUN, size: 2000 }).subarray(0, 900)), /truncated/],
  "a tar cut between entries": [() => zlib.gzipSync(tar(RUN).subarray(0, 512)), /truncated/],
  "too many entries": [() => pack(...Array.from({ length: 10_001 }, (_, n) => ({ path: `s/${n}.jsonl` }))), /10,000/],
  "too many bytes": [() => Buffer.concat(Array(300).fill(zlib.gzipSync(Buffer.alloc(2 ** 20)))), /256 MiB/],
};

describe("unpack", () => {
  for (const [what, [make, message]] of Object.entries(REFUSED)) {
    it(`refuses ${what}, and writes nothing`, async () => {
      const { dir, run } = workspace();
      fs.writeFileSync(`${dir}/p.rewind`, make(dir));
      const { code, stderr } = await run(["unpack", "p.rewind"]);
      expect(stderr).to.match(message);
      expect(code).to.equal(2);
      expect(fs.readdirSync(dir)).to.deep.equal(["p.rewind"]);
    });
  }

  it("refuses an id that is in use or invalid, and takes another", async () => {
    const { dir, run, json } = workspace({ spawned: true });
    writeSession(dir, "s", [chat()]);
    await json(["pack", "s", "p.rewind"]);
    expect(await run(["unpack", "p.rewind"])).to.include({ code: 2 });
    expect(await run(["unpack", "p.rewind", "--id", "../x"])).to.include({ code: 2 });
    expect(await json(["unpack", "p.rewind", "--id", "copy"])).to.include({ id: "copy", sealed: true });
    expect(fs.readdirSync(`${dir}/.rewind`)).to.have.members(["s", "copy"]);
  });

  it("takes an archive made with tar, unless its content was altered", async () => {
    const { dir, run, json } = workspace();
    const folder = writeSession(dir, "s", [chat()]);
    const archive = () => execFileSync("tar", ["czf", "p.rewind", "-C", ".rewind", "./s"], { cwd: dir });
    archive();
    expect(await json(["unpack", "p.rewind", "--store", "good"])).to.include({ id: "s", stepCount: 1 });
    editFile(`${folder}/agent.jsonl`, "Hello", "Hallo");
    archive();
    const { code, stderr } = await run(["unpack", "p.rewind", "--store", "bad"]);
    expect(code).to.equal(1);
    expect(stderr).to.include("agent.jsonl, line 2");
    expect(fs.existsSync(`${dir}/bad`)).to.equal(false);
  });
});
