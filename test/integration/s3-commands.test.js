import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { listSessions } from "../../dist/src/catalog/listing.js";
import { project, rewind, rewindJson, startRewind, tempDir } from "../support/cli.js";
import { chat, toolCall, writeSession } from "../support/scripted-session.js";
import { startProvider } from "../support/servers.js";
import { startUiCommand } from "../support/ui/command.js";
import { useMinio } from "./support/minio.js";

const ASK_ONCE = `
Math.random();
const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "Plan" }] });
const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
console.log((await response.json()).choices[0].message.content);`;
const AGENT = ["--", "node", "agent.mjs"];
const STEPS = [chat({ tool: "weather" }), toolCall("weather", { city: "Paris" }, "Sunny"), chat({ answer: "Warm" })];

// Those that record, replay and receive are in s3-fleet.test.js.
describe("the commands on a bucket", () => {
  const s3 = useMinio();

  /** `fill` writes sessions into a folder, and they are uploaded from there. */
  async function bucketOf(fill, env) {
    const [local, store, cwd] = [tempDir(), s3.newStore(), project({ "agent.mjs": ASK_ONCE })];
    fill(local);
    const folder = openStore(path.join(local, ".rewind"));
    for (const id of await folder.list()) await openStore(store).put(await folder.read(id));
    const options = { cwd, env: { ...env, ...s3.env, REWIND_STORE: store } };
    const run = async (...args) => {
      const { code, stdout, stderr } = await rewind(args, options);
      expect(code, stderr).to.equal(0);
      return stdout;
    };
    return { store, options, run };
  }

  it("read a session", async () => {
    const { options, run } = await bucketOf((dir) => writeSession(dir, "s", STEPS));
    const expected = {
      "inspect s": "weather",
      "show s 2": "Warm",
      "context s": "Be brief.",
      "tool s": "Sunny",
      "verify s": "intact",
      "doctor s": "exact",
    };
    const check = async ([command, text]) => expect(await run(...command.split(" ")), command).to.include(text);
    const [diff] = await Promise.all([
      rewind(["diff", "s", "0", "2"], options),
      ...Object.entries(expected).map(check),
    ]);
    expect(diff.stdout).to.include("Warm");
  });

  it("take sessions out, bring them in and prune them", async () => {
    const { store, options, run } = await bucketOf((dir) => writeSession(dir, "s", STEPS));
    await Promise.all([
      run("pack", "s", "s.rewind").then(() => run("unpack", "s.rewind", "--id", "unpacked")),
      run("export", "s", "--out", "s.jsonl").then(() => run("import", "s.jsonl", "--id", "imported")),
      run("report", "s", "--out", "report"),
    ]);
    await run("prune", "--older-than", "1d", "--dry-run");
    expect(await openStore(store).list()).to.eql(["imported", "s", "unpacked"]);
    await run("prune", "--older-than", "1d");
    // Given an id, it is a session that began today.
    expect(await openStore(store).list()).to.eql(["imported"]);
    expect(fs.readdirSync(options.cwd)).to.include("report").and.not.include(".rewind");
  });

  it("triage, and resume an experiment", async () => {
    const provider = await startProvider(({ model }) => (model === "gpt-4o" ? "GOOD" : ""));
    const { options, run } = await bucketOf(() => {}, provider.env);
    await Promise.all(["a", "b"].map((id) => run("record", "--id", id, ...AGENT)));
    expect(JSON.parse(await run("triage", "--json")).groups[0].sessions).to.have.members(["a", "b"]);
    const change = ["--finding", "no-answer", "--model", "gpt-4o", "--goal-contains", "GOOD", "--max-rollouts", "1"];
    expect((await rewind(["experiment", ...change, ...AGENT], options)).code).to.equal(3);
    const resumed = JSON.parse(
      await run("experiment", "--json", "--resume", "latest", "--max-rollouts", "2", ...AGENT),
    );
    expect([resumed.counts.better, resumed.tokensSpent, provider.requests.length]).to.eql([2, 300, 4]);
  });

  it("search, blame, serve and show a session in a page", async () => {
    let answer = "BAD";
    const provider = await startProvider(() => answer);
    const { store, options, run } = await bucketOf(() => {}, provider.env);
    await run("record", "--id", "s", ...AGENT);
    expect(await run("entropy", "s")).to.include("random");
    answer = "GOOD";
    const goal = ["--goal-contains", "GOOD", "--max-rollouts", "1"];
    const serving = startRewind(["serve", "s", "--port", "0", "--json"], options);
    const ui = await startUiCommand(options.cwd, options.env);
    try {
      await Promise.all([
        run("search", "s", "--step", "0", "--candidate", "Kind::Be kind.", ...goal),
        rewind(["blame", "s", ...goal, ...AGENT], options),
      ]);
      const { env } = JSON.parse((await serving.printed("}}\n")).stdout);
      const { body } = provider.requests[0];
      const served = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, { method: "POST", body });
      expect(await served.text()).to.include("BAD");

      const { origin, searchParams } = new URL(ui.url);
      const headers = { origin, authorization: `Bearer ${searchParams.get("token")}` };
      const listed = await fetch(`${origin}/api/sessionTree`, { method: "POST", headers, body: '{"limit":10}' });
      expect((await listed.json()).result.branches).to.have.length(3);
    } finally {
      serving.child.kill();
      await ui.stop();
    }
    const results = (await s3.keysOf(store)).filter((key) => key.endsWith(".json"));
    expect(results.map(path.dirname)).to.have.members(["searches", "blames"]);
    expect(fs.readdirSync(options.cwd)).to.not.include(".rewind");
  });

  it("find the latest session through the index, and still see one that it lacks", async () => {
    const { store, options } = await bucketOf((dir) => {
      writeSession(dir, "older", Array(1000).fill(STEPS[1]), { at: "2025-01-01T00:00:00Z" });
      writeSession(dir, "newer", STEPS, { at: "2025-02-01T00:00:00Z" });
    });
    await listSessions(openStore(store));
    const local = tempDir();
    writeSession(local, "newest", STEPS, { at: "2025-03-01T00:00:00Z" });
    await openStore(store).put(await openStore(path.join(local, ".rewind")).read("newest"));
    s3.requests = [];
    expect(await rewindJson(["verify", "latest"], { ...options, spawned: true })).to.include({ id: "newest" });
    expect(s3.requests.filter((request) => /older|newer/.test(request))).to.eql([]);
  });
});
