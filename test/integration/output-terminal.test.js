import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { startProvider } from "../support/servers.js";
import { inTerminal } from "./support/terminal.js";

const AGENT = ["--", "node", "agent.mjs"];

/** Draws as programs do: a banner, a rule, a spinner and colours on a terminal, and a plain line anywhere else. */
const drawing = (shown) => `${ASK} import tty from "node:tty";
  const { stdout, stderr } = process;
  if (tty.isatty(1)) console.log("Welcome " + "=".repeat(stdout.columns - 10));
  else console.log("Plain mode");
  const spin = () => { stderr.cursorTo(0); stderr.write("thinking " + process.pid * 7); stderr.clearLine(1); };
  if (stderr.isTTY) spin();
  const answer = await ask("Decide");
  if (stderr.isTTY) { spin(); stderr.cursorTo(0); stderr.clearLine(0); }
  console.log(stdout.isTTY ? "\\x1b[1mVerdict:\\x1b[0m" : "verdict:", ${shown});`;

describe("output on a terminal", () => {
  it("replays into a pipe as plain lines, where a changed one is still drift", async () => {
    const provider = await startProvider(() => "approve");
    const agent = agentProject(drawing("answer"), provider);
    const screen = await inTerminal(["record", "--id", "s", ...AGENT], { cwd: agent.cwd, env: provider.env }).shows(
      "[exit 0]",
    );
    const banner = `Welcome ${"=".repeat(110)}\n`;
    expect(screen).to.include(banner);

    const { code, stdout, stderr } = await agent.replay();
    expect([code, stdout], stderr).to.eql([0, `${banner}Verdict: approve\n`]);
    expect(stderr).to.not.include("thinking");
    agent.edit(drawing('"deny"'));
    expect((await agent.replay()).stderr).to.include("Verdict: [-approve-]{+deny+}");
  });

  it("is not what an agent sees when it was recorded into a pipe", async () => {
    const provider = await startProvider(() => "approve");
    const agent = agentProject(drawing("answer"), provider);
    await agent.record();
    const screen = await inTerminal(["replay", "s", ...AGENT], { cwd: agent.cwd, env: provider.keyless }).shows(
      "[exit 0]",
    );
    expect(screen).to.include("Plain mode\nverdict: approve\n");
  });
});
