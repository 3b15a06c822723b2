import fs from "node:fs";
import { type Command, Option } from "commander";
import { messageOf, RewindError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { SCOPES, TOOL_MISS_POLICIES, type ToolMissPolicy } from "../engine/fork/settings.js";
import type { Edits } from "../explore/edits.js";
import type { Goals } from "../explore/goals.js";
import { VENDORS } from "../providers/live-vendors.js";
import { repeatable, wholeNumber } from "./options.js";

export interface EditOptions extends Omit<Edits, "setMessage" | "toolResult" | "transformRequest"> {
  systemFile?: string;
  setMessage?: string[];
  toolResult?: string;
}

export interface LiveFlags {
  toolMiss?: ToolMissPolicy;
  baseUrl?: string;
  dryRun?: boolean;
}

export interface GoalOptions {
  goalContains?: string[];
  goalRegex?: string[];
  goalJson?: string[];
  goalTool?: string[];
  scorer?: string;
}

export function addEditOptions(command: Command): Command {
  return command
    .option("--system <text>", "replace the system prompt")
    .addOption(new Option("--system-file <file>", "the same, from a file").conflicts("system"))
    .option("--model <name>", "ask another model")
    .addOption(new Option("--provider <name>", "ask another vendor").choices([...Object.keys(VENDORS), "compatible"]))
    .option("--max-tokens <n>", "change the token limit", wholeNumber)
    .option("--append-user <text>", "add a user message")
    .option(
      "--set-message <idx text>",
      "replace a message's text; a negative index counts from the end (repeatable)",
      repeatable,
    )
    .option("--response <text>", "replace the model's answer, with no call")
    .option("--tool-result <json>", "replace the tool's result, with no call")
    .option("--input <text>", "replace a line of stdin")
    .addOption(
      new Option("--scope <scope>", "how far the edits hold (default: the same conversation or site)").choices(SCOPES),
    );
}

/** For everything that goes live from a session. */
export function addLiveOptions(command: Command): Command {
  return command
    .addOption(
      new Option(
        "--tool-miss <policy>",
        "for a tool or HTTP call that the parent did not make (default: error)",
      ).choices(TOOL_MISS_POLICIES),
    )
    .option("--base-url <url>", "where live model calls go")
    .option("--dry-run", "show what would be sent, with no key and no call");
}

export function addGoalOptions(command: Command): Command {
  return command
    .option("--goal-contains <text>", "the last answer must hold this text (repeatable)", repeatable)
    .option("--goal-regex <re>", "the last answer must match (repeatable)", repeatable)
    .option("--goal-json <path=value>", "the last answer, as JSON, must have this value (repeatable)", repeatable)
    .option("--goal-tool <name>", "the model must ask for this tool (repeatable)", repeatable)
    .option("--scorer <module>", "a module whose default export judges a trace, from 0 to 1");
}

export function editsOf(options: EditOptions): Edits {
  const { model, maxTokens, appendUser, response, input, scope } = options;
  const provider = (options.provider as string) === "compatible" ? "openai-compatible" : options.provider;
  const system = options.systemFile === undefined ? options.system : readPrompt(options.systemFile);
  const toolResult = options.toolResult === undefined ? undefined : jsonOf(options.toolResult);
  return {
    system,
    model,
    provider,
    maxTokens,
    appendUser,
    setMessage: options.setMessage?.map(messageEdit),
    response,
    toolResult,
    input,
    scope,
  };
}

export function goalsOf({
  goalContains: contains,
  goalRegex: regex,
  goalJson: json,
  goalTool: tool,
}: GoalOptions): Goals | undefined {
  return (contains ?? regex ?? json ?? tool) && { contains, regex, json, tool };
}

/** The program has joined the flag's two words, since commander gives an option only one. */
function messageEdit(joined: string): { index: number; text: string } {
  const [, index, text] = /^(-?\d+)\0(.*)$/s.exec(joined) ?? [];
  if (text !== undefined) return { index: Number(index), text };
  throw new RewindError("BAD_INPUT", "--set-message takes a whole number and a text.", {
    next: 'As in: --set-message -1 "Cancel my order."',
  });
}

function jsonOf(text: string): unknown {
  const value = parseJson(text);
  if (value !== undefined) return value;
  throw new RewindError("BAD_INPUT", "--tool-result takes JSON.", {
    next: `Quote a plain text, as in: --tool-result '"not found"'`,
  });
}

/** As an editor saves it: the mark at the start, Windows line ends and the last line end are not part of the prompt. */
function readPrompt(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true })
      .decode(fs.readFileSync(file))
      .replaceAll("\r\n", "\n")
      .replace(/\n+$/, "");
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot read ${file} as UTF-8 text: ${messageOf(cause)}`, { cause });
  }
}
