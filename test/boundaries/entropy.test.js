import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ASK, agentProject, roundTrip } from "../support/agent.js";
import { rewindInProcess } from "../support/cli.js";
import { ONE_STEP } from "../support/one-step.js";
import { startProvider } from "../support/servers.js";

const DRAWS = `
import crypto, { randomUUID } from "node:crypto";
import { v4, v7 } from "uuid";
import { nanoid } from "nanoid";
const stamp = () => new Date().toISOString();
const clocks = [Date.now(), Date(), performance.now(), String(process.hrtime.bigint()), new Intl.DateTimeFormat("en", { timeStyle: "full" }).format()];
const ids = [Math.random(), randomUUID(), crypto.randomUUID(), globalThis.crypto.randomUUID(), v4(), v7(), nanoid()];
const at = stamp();
console.log(await ask(JSON.stringify([clocks, ids, at])));
`;

describe("clocks and random values", () => {
  it("come back as recorded, after edits elsewhere, added logging, a move and a change of time zone", async () => {
    const agent = agentProject(ASK + DRAWS, await startProvider());
    const { stdout } = await agent.record([], { env: { TZ: "Asia/Tokyo" } });
    expect(stdout).to.include("Japan");
    expect(await agent.replay()).to.include({ code: 0, stdout });

    const logging = "console.error(stamp(), Date.now(), Math.random(), randomUUID());\n";
    agent.edit(
      `// A new first line.\n\n${ASK}${DRAWS.replace("const clocks", `${logging}  const clocks`)}`.replaceAll(
        "\n",
        "\r\n",
      ),
    );
    const moved = path.join(agent.cwd, "../moved");
    fs.renameSync(agent.cwd, moved);
    const replayed = await rewindInProcess(["replay", "s", "--", "node", "agent.mjs"], {
      cwd: moved,
      env: { TZ: "UTC" },
    });
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout });
    expect(replayed.stderr).to.include("agent.mjs read a clock or a random value that is not in the recording");
  });

  it("follow a line that was itself edited", async () => {
    const { agent, stdout } = await roundTrip(
      `${ASK}\nconst now = Date.now();\nconsole.log(await ask(String(now)));`,
      await startProvider(),
    );
    agent.edit(`${ASK}\nconst startedAt = Date.now();\nconsole.log(await ask(String(startedAt)));`);
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("are the real ones while recording, and Date is still Date", async () => {
    const before = Date.now();
    const { stdout } = await roundTrip(`class Later extends Date {}
      const checks = [new Date().constructor === Date, new Later() instanceof Later, structuredClone(new Date(5)) instanceof Date, Date.UTC(1970) === 0];
      console.log(JSON.stringify([Date.now(), checks]));${ONE_STEP}`);
    const [now, checks] = JSON.parse(stdout);
    expect(now).to.be.within(before, Date.now());
    expect(checks).to.deep.equal([true, true, true, true]);
  });

  it("let a busy-wait end, even a longer one than was recorded", async () => {
    const source = (ms) =>
      `const until = Date.now() + wait();\nwhile (Date.now() < until);\nconsole.log(Math.random());\nfunction wait() { return ${ms}; }\n${ONE_STEP}`;
    const { agent, stdout } = await roundTrip(source(30));
    agent.edit(source(90));
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("say so when a burst is too long to keep", async () => {
    const { stderr } = await agentProject("for (let i = 0; i < 1e6; i++) Math.random();").record();
    expect(stderr).to.include("the rest of those values are not kept");
  });
});

describe("--ignore", () => {
  const source = `${ASK} console.log(await ask("It is " + process.env.AT + ". " + (process.env.MOOD ?? "Hi"), { metadata: { id: process.env.ID } }));`;
  const recorded = { AT: "2026-01-02T03:04:05.678Z", ID: "3f2b8c1e-9a4d-4e6f-8b7a-0c1d2e3f4a5b" };
  const later = { AT: "2026-03-04T05:06:07.000Z", ID: "00000000-1111-4222-8333-444444444444" };

  it("is suggested for a time and an id, works as suggested, and lets nothing else pass", async () => {
    const agent = agentProject(source, await startProvider());
    const { stdout } = await agent.record([], { env: recorded });
    const flags = [];
    for (const flag of ["--ignore-pattern", "--ignore"]) {
      const { stdout: json, stderr } = await agent.replay(["--json", ...flags], { env: later });
      const { hint } = JSON.parse(json).drift.difference;
      expect(hint.flag).to.equal(flag);
      flags.push(hint.flag, hint.value);
      const suggested = stderr.split("\n").find((line) => line.includes(`replay s ${flag} '`));
      for (const part of [...flags, " -- node agent.mjs"]) expect(suggested, stderr).to.include(part);
    }
    expect(await agent.replay(flags, { env: later })).to.include({ code: 0, stdout });

    const changed = await agent.replay(flags, { env: { ...later, MOOD: "Bye" } });
    expect(changed.code).to.equal(3);
    expect(changed.stderr).not.to.include("it looks like");
    expect(await agent.replay(["--ignore", "messages[*].content", "--ignore", "$..id"], { env: later })).to.include({
      code: 0,
      stdout,
    });
    for (const bad of [
      ["--ignore", "$"],
      ["--ignore", "a[b"],
      ["--ignore-pattern", "("],
    ]) {
      expect(await agent.replay(bad)).to.include({ code: 2, stdout: "" });
    }
  });
});
