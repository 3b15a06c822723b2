import { Writable } from "node:stream";
import { Option } from "commander";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { serveMcp } from "../../mcp/server.js";
import type { ServerSettings } from "../../mcp/settings.js";
import { PROVIDER_CHOICES } from "../../operations/fork.js";
import { SharedBudget } from "../../operations/shared-budget.js";
import { type AgentFlags, addAgentOptions, BUDGET, forkContext, GOALS, goalsOf, LIVE } from "../agent-options.js";
import type { Cli, Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { endingSignal } from "../interruption.js";
import { countFromOne } from "../options.js";

/** About 5,000 tokens of JSON. */
const PAGE_BYTES = 16_000;
const MIN_PAGE_BYTES = 4000;
// biome-ignore format: one list
const LIVE_FLAGS = [
  "maxUsd", "maxTokensSpent", "toolMiss", "baseUrl", "callTimeout", "allowProvider", "goalCommand", "goalTimeout", "scorer",
] as const;

interface Flags extends AgentFlags {
  allowLive?: boolean;
  maxUsd?: number;
  maxTokensSpent?: number;
  callTimeout?: number;
  allowProvider?: string[];
  pageBytes: number;
}

export const declare: Declare = (command, cli) => {
  const provider = new Option("--allow-provider <name...>", "let an edit move a call to these vendors");
  command
    .usage("[options] [-- <command...>]")
    .option("--allow-live", "also offer fork, search, blame, experiment and a replay that goes live; needs a budget")
    .addOption(provider.choices(PROVIDER_CHOICES))
    .option("--page-bytes <n>", "the size of a page of a result", countFromOne, PAGE_BYTES);
  addFlags(command, BUDGET, LIVE, GOALS.command, GOALS.timeout, GOALS.scorer);
  addAgentOptions(command).action(async (flags: Flags) => {
    checkFlags(flags);
    const output = takeStdout();
    await serveMcp(await settingsOf(cli, flags), process.stdin, output, endingSignal());
  });
};

function checkFlags(flags: Flags): void {
  const needsLive = LIVE_FLAGS.find((name) => flags[name] !== undefined);
  if (needsLive && !flags.allowLive) throw new RewindError("BAD_INPUT", `${option(needsLive)} needs --allow-live.`);
  if (flags.allowLive && (flags.maxUsd ?? flags.maxTokensSpent) === undefined) {
    const next = "Add --max-usd or --max-tokens-spent. It holds for all calls together, until the server ends.";
    throw new RewindError("BAD_INPUT", "--allow-live needs a budget.", { next });
  }
  if (flags.pageBytes < MIN_PAGE_BYTES)
    throw new RewindError("BAD_INPUT", `--page-bytes must be at least ${MIN_PAGE_BYTES}.`);
}

async function settingsOf(cli: Cli, flags: Flags): Promise<ServerSettings> {
  const { allowLive, maxUsd, maxTokensSpent: maxTokens, allowProvider: providers = [], pageBytes, ...fixed } = flags;
  const { runner, scorer } = await forkContext(cli, flags);
  const live = { budget: new SharedBudget({ maxUsd, maxTokens }), providers, goal: goalsOf(flags), scorer };
  return { store: cli.store, env: cli.env, agent: runner?.agent, fixed, pageBytes, live: allowLive ? live : undefined };
}

/** A scorer runs in our process, and a line that it printed would break the protocol. It goes to stderr instead. */
function takeStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return new Writable({ write: (chunk, _, done) => void write(chunk, done) });
}
