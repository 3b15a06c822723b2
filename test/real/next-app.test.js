import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { INSTALL_TIMEOUT_MS } from "../integration/support/corpus.js";
import { installPacked, npm } from "../integration/support/packed.js";
import { ROOT, start, tempDir } from "../support/cli.js";
import { expectSeparateSessions, holdConversations } from "../support/conversations.js";
import { startProvider } from "../support/servers.js";

const NEXT = "node_modules/next/dist/bin/next";
const CLI = "node_modules/.bin/rewind-otel";

describe("withSession in a built Next.js app", () => {
  it("keeps 50 conversations apart, and replays one with the server and provider stopped", async function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    const cwd = tempDir();
    fs.cpSync(path.join(ROOT, "test/real/next-app"), cwd, { recursive: true });
    fs.copyFileSync(path.join(ROOT, "test/support/chat-server/agent.mjs"), path.join(cwd, "agent.mjs"));
    // Ours is installed apart and copied in: adding it here makes npm resolve all of Next's platforms, for a minute.
    await npm(["ci", "--prefer-offline", "--no-audit"], cwd);
    const { dir } = await installPacked();
    const copying = { recursive: true, force: false, verbatimSymlinks: true };
    fs.cpSync(path.join(dir, "node_modules"), path.join(cwd, "node_modules"), copying);
    const provider = await startProvider();
    const env = { ...provider.env, NEXT_TELEMETRY_DISABLED: "1" };
    const built = await start(process.execPath, [NEXT, "build"], { cwd, env }).done;
    expect(built.code, built.stdout + built.stderr).to.equal(0);
    expect(built.stdout + built.stderr).to.not.match(/warning/i);

    const server = start(process.execPath, [NEXT, "start", "--hostname", "127.0.0.1", "--port", "0"], { cwd, env });
    let answers;
    try {
      answers = await holdConversations(/http:\/\/[\d.:]+/.exec((await server.printed("Ready")).stdout)[0]);
    } finally {
      server.child.kill("SIGKILL");
    }
    expect((await server.done).stderr).to.equal("");
    await provider.close();
    const run = (args, options) => start(process.execPath, [CLI, ...args], options).done;
    await expectSeparateSessions({ cwd, handler: "agent.mjs#handle", answers, run });
  });
});
