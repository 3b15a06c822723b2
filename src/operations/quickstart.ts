import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { option } from "../base/advice.js";
import { PROGRAM, shellWords } from "../base/command-line.js";
import { messageOf, RewindError } from "../base/errors.js";
import { installCommand } from "./install-advice.js";
import { defineOperation } from "./operation.js";
import { STARTER_PROVIDERS, starterFor } from "./quickstart/starter.js";

export const DEFAULT_FILE = "agent.ts";

/** Bun's own runtime is not supported, so there too the starter runs on Node, through tsx. */
const MANAGERS = {
  npm: { add: "npm install", exec: "npx" },
  pnpm: { add: "pnpm add", exec: "pnpm exec" },
  yarn: { add: "yarn add", exec: "yarn" },
  bun: { add: "bun add", exec: "bunx" },
};

const typeScriptFile = z.string().regex(/\.[cm]?ts$/, "the starter is TypeScript, so it must end in .ts, .mts or .cts");
export const quickstartInput = z.object({
  provider: z.enum(STARTER_PROVIDERS),
  manager: z.enum(Object.keys(MANAGERS) as (keyof typeof MANAGERS)[]),
  out: typeScriptFile.optional(),
});

/** The result has the starter's code, and the shell commands that install, run and inspect it. */
export const quickstart = defineOperation({
  name: "quickstart",
  summary: "Print starter code that records and replays a small agent",
  effects: "writes",
  input: quickstartInput,
  async run({ provider, manager, out }) {
    const { sdk, variables, code } = starterFor(provider);
    const { add, exec } = MANAGERS[manager];
    if (out !== undefined) writeNew(out, code);
    const install = [
      installCommand(out ?? DEFAULT_FILE, add) ?? [],
      `${add} ${sdk}`,
      `${add} -D tsx @types/node`,
    ].flat();
    const run = `${variables.map((name) => `${name}=...`).join(" ")} ${exec} tsx ${shellWords([out ?? DEFAULT_FILE])}`;
    const inspect = `${exec} ${PROGRAM} inspect latest`;
    return { provider, manager, file: out ?? null, install, run, inspect, env: variables, code };
  },
});

function writeNew(file: string, code: string): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, code, { flag: "wx" });
  } catch (cause) {
    const reason = fs.existsSync(file) ? "it already exists" : messageOf(cause);
    const next = `Give ${option("out")} another name.`;
    throw new RewindError("BAD_INPUT", `Cannot write ${file}: ${reason}.`, { next, cause });
  }
}
