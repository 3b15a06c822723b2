import { expect } from "chai";
import { allText } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";
import { python, pythonAgent } from "../support/python.js";
import { inTerminal } from "../support/terminal.js";

const CHAT = `
import getpass, shutil, sys
from model import ask
password = getpass.getpass("Password: ")
answer = ask(input("you> "))
ask(password)
print(f"\\x1b[1m{answer}\\x1b[0m" if sys.stdout.isatty() else answer, shutil.get_terminal_size().columns)
`;

describe("a Python agent in a terminal", () => {
  it("replays into a pipe, as plain text, with nobody at the keyboard and no password stored", async () => {
    const server = await startProvider();
    const agent = pythonAgent(CHAT, server);
    const terminal = inTerminal(["record", "--id", "s", "--", python(), "agent.py"], {
      cwd: agent.cwd,
      env: server.env,
    });
    await terminal.answer("Password:", "hunter2secret", "Enter");
    await terminal.answer("you>", "hello", "Enter");
    await terminal.shows("Recorded");
    const { code, stdout, stderr } = await agent.replay();
    expect(code, stderr).to.equal(0);
    expect(stdout).to.match(/^you> hello\nYou said hello \(\w+\) 120\n$/);
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("hunter2");
  });
});
