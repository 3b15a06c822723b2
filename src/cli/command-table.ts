import type { Command } from "commander";
import type { Cli } from "./cli.js";

export interface CommandEntry {
  name: string;
  alias?: string;
  summary: string;
  /** Set when it takes `-- CMD`. */
  runsAgent?: boolean;
  /** Only the command that runs is loaded. Its `declare` adds the arguments, the options and the action. */
  load(): Promise<{ declare(command: Command, cli: Cli): void }>;
}

// biome-ignore format: a table reads best with one row on each line
export const COMMANDS: CommandEntry[] = [
  { name: "demo", summary: "Record and replay a bundled agent, with no key or network", load: () => import("./commands/demo.js") },
  { name: "record", summary: "Run an agent live and save a session", runsAgent: true, load: () => import("./commands/record.js") },
  { name: "replay", summary: "Run an agent offline, answered from a session", runsAgent: true, load: () => import("./commands/replay.js") },
];
