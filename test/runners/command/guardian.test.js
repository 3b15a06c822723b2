import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { pidsWithVariable } from "../../../dist/src/runners/command/process-tree.js";
import { ASK, agentProject } from "../../support/agent.js";
import { startRewind, tempDir } from "../../support/cli.js";
import { nonce, startProvider } from "../../support/servers.js";

describe("a replay that ends badly", () => {
  it("leaves no process and no scratch folder when the launcher is killed", async () => {
    const provider = await startProvider();
    const agent = agentProject(`${ASK} await ask("hello");`, provider);
    await agent.record();
    agent.edit('console.log("ready"); for (;;);');
    const env = { ...provider.keyless, TMPDIR: tempDir(), MARK: nonce() };
    const command = ["sh", "-c", "(sleep 600 &); node agent.mjs; sleep 600"];
    const running = startRewind(["replay", "s", "--", ...command], { cwd: agent.cwd, env });
    await running.printed("ready");
    const [scratch] = fs.readdirSync(env.TMPDIR).filter((name) => name.startsWith("rewind-otel-"));
    fs.mkdirSync(`${env.TMPDIR}/${scratch}/locked/inner`, { recursive: true });
    fs.chmodSync(`${env.TMPDIR}/${scratch}/locked`, 0o500);

    running.child.kill("SIGKILL");
    while (pidsWithVariable(env.MARK).length > 0) await sleep(20);
    expect(fs.readdirSync(env.TMPDIR).filter((name) => name.startsWith(scratch))).to.eql([]);
  });
});
