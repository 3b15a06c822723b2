import fs from "node:fs";
import path from "node:path";
import { Argument, type Command, Option } from "commander";
import { messageOf, RewindError } from "../../base/errors.js";
import type { VendorName } from "../../providers/live-vendors.js";
import type { Cli } from "../cli.js";
import { STARTER_PROVIDERS, starterFor } from "../quickstart/starter.js";
import { MANAGERS, type Manager, type Steps, stepsFor } from "../quickstart/steps.js";
import { indent, safeText } from "../terminal.js";

const DEFAULT_FILE = "agent.ts";

interface Options {
  manager: Manager;
  format?: "ts";
  out?: string;
}

export function declare(command: Command, cli: Cli): void {
  command
    .addArgument(new Argument("<provider>", "whom the starter calls").choices(STARTER_PROVIDERS))
    .addOption(new Option("--manager <name>", "your package manager").choices(Object.keys(MANAGERS)).default("npm"))
    .addOption(new Option("--format <format>", "print the code alone").choices(["ts"]))
    .option("--out <file>", "write the code to a new TypeScript file")
    .action((provider: VendorName, { manager, format, out }: Options) => {
      const starter = starterFor(provider);
      const steps = stepsFor(starter, manager, out ?? DEFAULT_FILE);
      if (out !== undefined) writeNew(out, starter.code);

      const code = starter.code.trimEnd();
      cli.printResult(
        { provider, manager, file: out ?? null, ...steps, env: starter.variables, code: starter.code },
        () => {
          if (out !== undefined) return safeText(`Wrote ${out}.\n\n${describeSteps(steps)}`);
          return format ? code : describeSteps(steps, `Save this as ${DEFAULT_FILE}:\n\n${code}`);
        },
      );
    });
}

function describeSteps({ install, run, inspect }: Steps, save?: string): string {
  const sections = [
    `Install:\n${indent(install.join("\n"), "   ")}`,
    ...(save ? [save] : []),
    `Record a run and replay it (set MODEL to choose the model):\n   ${run}`,
    `See its timeline:\n   ${inspect}`,
  ];
  return sections.map((section, index) => `${index + 1}. ${section}`).join("\n\n");
}

function writeNew(file: string, code: string): void {
  if (!/\.[cm]?ts$/.test(file)) {
    throw new RewindError("BAD_INPUT", `The starter is TypeScript, and "${file}" does not end in .ts, .mts or .cts.`, {
      next: `Use --out ${DEFAULT_FILE}.`,
    });
  }
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, code, { flag: "wx" });
  } catch (cause) {
    const reason = fs.existsSync(file) ? "it already exists" : messageOf(cause);
    throw new RewindError("BAD_INPUT", `Cannot write ${file}: ${reason}.`, { next: "Give --out another name.", cause });
  }
}
