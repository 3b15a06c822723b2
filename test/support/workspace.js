import { expect } from "chai";
import { commandLineFor, tempDir } from "./cli.js";

/** An empty folder, and the CLI run inside it. `json` also checks that the command succeeded. */
export function workspace(options) {
  const dir = tempDir();
  const run = (args, env) => commandLineFor(options)(args, { cwd: dir, env });
  const json = async (args, env) => {
    const { code, stdout, stderr } = await run([...args, "--json"], env);
    expect(code, stderr).to.equal(0);
    return JSON.parse(stdout);
  };
  return { dir, run, json };
}
