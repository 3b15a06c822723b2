import { expect } from "chai";
import { roundTrip } from "../support/agent.js";
import { rewind } from "../support/cli.js";

const REPLAYS = 20;
const AT_ONCE = 5;

const PROGRAM = `import { exec, execSync } from "node:child_process";
  import { pbkdf2 } from "node:crypto";
  import fs from "node:fs/promises";
  import { promisify } from "node:util";
  const sh = async (line) => (await promisify(exec)(line)).stdout.trim();
  const seen = [];
  const polling = setInterval(() => sh("uname").then(() => seen.push("polled")), 15);
  await Promise.all([1, 2, 3, 4].map(async (n) => {
    for (let left = n; left > 0; left--) await fs.readFile("agent.mjs");
    await promisify(pbkdf2)("a", "b", 2000 * (5 - n), 8, "sha1");
    seen.push(await sh("echo " + n + " $$"));
    seen.push(await sh("kill -0 " + process.pid + " && echo alive " + n));
  }));
  clearInterval(polling);
  console.log(seen.join());
  fs.readFile("agent.mjs").then(() => exec("uname -a"));
  process.on("exit", () => execSync("true"));
  setTimeout(() => process.exit(0), 2);`;

describe("commands that race, run on a timer or start near the exit", () => {
  it("replay in the recorded order every time, under load", async () => {
    const { agent, stdout } = await roundTrip(PROGRAM);
    expect(stdout).to.include("alive 4");
    const replay = () => rewind(["replay", "s", "--", "node", "agent.mjs"], { cwd: agent.cwd });
    for (let done = 0; done < REPLAYS; done += AT_ONCE) {
      for (const replayed of await Promise.all(Array.from({ length: AT_ONCE }, replay)))
        expect(replayed, replayed.stderr).to.include({ code: 0, stdout });
    }
  });
});
