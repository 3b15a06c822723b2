import { expect } from "chai";
import { buildSync } from "esbuild";
import { agentProject, roundTrip } from "../../support/agent.js";
import { allText, ROOT } from "../../support/cli.js";
import { ONE_STEP } from "../../support/one-step.js";
import { startServer } from "../../support/servers.js";

const SEND = `import crypto from "node:crypto";
const send = (body, headers) => fetch(process.env.SERVER_URL, { method: "POST", body: String(body), headers });`;

/** The pool that uuid had from version 8 to 11. */
const OLDER_UUID = `import { randomFillSync } from "node:crypto";
const pool = new Uint8Array(256);
let used = pool.length;
export function rng() {
  if (used > pool.length - 16) {
    randomFillSync(pool);
    used = 0;
  }
  return pool.slice(used, (used += 16));
}`;

function bundledIds(minify) {
  const contents = `export { v4, v7 } from "uuid"; export { nanoid, customAlphabet } from "nanoid"; ${OLDER_UUID}`;
  const options = {
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  };
  return buildSync({ ...options, minify }).outputFiles[0].text;
}

describe("random bytes", () => {
  it("repeat when they are short, or make a name that the session holds", async () => {
    const source = `${SEND}
      import { promisify } from "node:util";
      import * as plain from "./plain.mjs";
      import * as minified from "./minified.mjs";
      const letters = "abcdefghijklmnopqrstuvwxyz0123456789";
      const later = crypto.randomBytes(20).toString("hex");
      await send(later.slice(0, 9));
      await send(JSON.stringify([
        crypto.randomBytes(6).readUInt32BE(), crypto.randomInt(1e9), await promisify(crypto.randomInt)(5, 1e9),
        crypto.getRandomValues(new Uint32Array(2)).join(), crypto.randomFillSync(Buffer.alloc(40), 30, 4).join(),
        await promisify(crypto.randomFill)(Buffer.alloc(4)), await promisify(crypto.randomBytes)(3),
        ...["hex", "base64", "base64url"].map((encoding) => crypto.randomBytes(32).toString(encoding)),
        crypto.randomBytes(16).toString("hex").slice(0, 11), later,
        Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => letters[byte % 36]).join(""),
        ...[plain, minified].map(({ v4, v7, nanoid, customAlphabet, rng }) =>
          [v4(), v7(), nanoid(), nanoid(), customAlphabet("xyz012", 30)(), rng().join(), rng().join()]),
      ]));`;
    const server = await startServer((_, response) => response.end());
    const files = { "plain.mjs": bundledIds(false), "minified.mjs": bundledIds(true) };
    const { replayed } = await roundTrip(source, server, { files });
    expect(replayed.stderr).not.to.include("fresh");
    expect(JSON.parse(server.requests[1].body)).to.have.length(15);
  });

  it("are not stored when they may be a key, beyond the part that the session holds anyway", async () => {
    const server = await startServer((_, response) => response.end());
    const source = `${SEND}
      const fill = (size) => crypto.randomFillSync(Buffer.alloc(size));
      const keys = [crypto.randomBytes(32), crypto.getRandomValues(Buffer.alloc(16)), fill(12), fill(128), fill(256)];
      const [first, second] = keys.map((key) => key.toString("hex"));
      await send(first.slice(0, 8) + "... and ..." + second.slice(-10), { authorization: keys.map((key) => key.toString("hex")).join() });`;
    const agent = agentProject(source, server);
    await agent.record();
    const stored = allText(`${agent.cwd}/.rewind`);
    const keys = server.requests[0].headers.authorization.split(",");
    expect(keys).to.have.length(5);
    for (const hex of keys) {
      expect(stored).not.to.include(hex.slice(8, 20));
      expect(stored).not.to.include(Buffer.from(hex, "hex").toString("base64").slice(4, 16));
    }
  });
});

describe("facts of the machine", () => {
  it("are the recorded ones, also on another machine", async () => {
    const source = `import os, { hostname } from "node:os";
      const { memoryUsage, cpuUsage, uptime, resourceUsage } = process;
      console.log(JSON.stringify([hostname(), os.release(), os.userInfo().username, os.cpus(), os.freemem(), os.loadavg(), os.uptime()]));
      console.log(JSON.stringify([memoryUsage(), memoryUsage.rss(), cpuUsage(), uptime(), resourceUsage(), performance.timeOrigin]));
      if (process.argv[2]) console.error("asked again:", os.hostname());
      ${ONE_STEP}`;
    // Under the name of a loader's set-up it is loaded before the preload, as part of the machine.
    const otherMachine = `const os = require("node:os"), { userInfo } = os;
      Object.assign(os, { hostname: () => "other", release: () => "0.1", userInfo: () => ({ ...userInfo(), username: "else" }) });`;
    const agent = agentProject(source, undefined, { files: { "tsx/dist/preflight.cjs": otherMachine } });
    const { stdout } = await agent.record([], { env: { NODE_OPTIONS: "--require ./tsx/dist/preflight.cjs" } });
    expect(stdout).to.include('["other","0.1","else",');
    const replayed = await agent.rewind("replay", "s", "--", "node", "agent.mjs", "again");
    expect(replayed).to.include({ code: 0, stdout });
    expect(replayed.stderr).to.include("asked again: other");
  });
});
