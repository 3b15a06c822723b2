import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";

/** Puts `effect(name)` in a program's scope: a side effect that the test can count. */
export const EFFECT = `const effect = (name) => process.getBuiltinModule("fs").appendFileSync("effects", name + "\\n");\n`;

export function effectsOf(agent) {
  const file = path.join(agent.cwd, "effects");
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8").trim().split("\n").sort() : [];
}

/** Records, then replays. Each replay must print what the recording did, and add no effect. */
export async function runsOnce(agent, effects, { replays = 1, env } = {}) {
  const recorded = await agent.record([], { env });
  expect(recorded.code, recorded.stderr).to.equal(0);
  expect(effectsOf(agent), recorded.stdout).to.deep.equal([...effects].sort());
  for (let count = 0; count < replays; count++) {
    const replayed = await agent.replay([], { env });
    expect(replayed.code, replayed.stderr).to.equal(0);
    expect(replayed.stdout).to.equal(recorded.stdout);
  }
  expect(effectsOf(agent)).to.deep.equal([...effects].sort());
  return recorded;
}

export async function toolNames(agent) {
  const { steps } = await agent.json("inspect", "s");
  return steps.filter(({ kind }) => kind === "tool").map(({ name }) => name);
}
