import fs from "node:fs";
import { messageOf, RewindError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import type { Edits } from "../explore/edits.js";
import { PROVIDER_CHOICES } from "../operations/fork.js";
import { SCOPES } from "../operations/rerun.js";
import { flag, flagGroup } from "./flags.js";
import { repeatable, wholeNumber } from "./options.js";

export interface EditFlags extends Omit<Edits, "setMessage" | "set" | "toolResult" | "transformRequest"> {
  set?: string[];
  systemFile?: string;
  setMessage?: string[];
  toolResult?: string;
}

export const EDITS = flagGroup("Edits", {
  system: flag("--system <text>", "replace the system prompt"),
  systemFile: flag("--system-file <file>", "replace the system prompt with this file's text").conflicts("system"),
  model: flag("--model <name>", "ask another model"),
  provider: flag("--provider <name>", "ask another vendor", PROVIDER_CHOICES),
  maxTokens: flag("--max-tokens <n>", "change the request's token limit", wholeNumber),
  set: flag("--set <path=json>", "change any setting of the request, as in temperature=0 (repeatable)", repeatable),
  unset: flag("--unset <path>", "leave a setting out (repeatable)", repeatable),
  appendUser: flag("--append-user <text>", "add a user message"),
  setMessage: flag(
    "--set-message <idx text>",
    "replace a message's text; -1 is the last message, and 2.0 the first text block of message 2 (repeatable)",
    repeatable,
  ),
  response: flag("--response <text>", "replace the model's answer, with no call"),
  toolResult: flag("--tool-result <json>", "replace the tool's result, with no call"),
  input: flag("--input <text>", "replace a line of stdin"),
  scope: flag(
    "--scope <scope>",
    "which later calls get the edits too (default: the same conversation or site, and in an experiment the main agent or its model)",
    SCOPES,
  ),
});

export function editsOf(options: EditFlags): Edits {
  const { model, provider, maxTokens, appendUser, unset, response, input, scope } = options;
  const system = options.systemFile === undefined ? options.system : readText(options.systemFile);
  if (options.systemFile !== undefined && system?.trim() === "") {
    const next = 'To send no system prompt, give --system "".';
    throw new RewindError("BAD_INPUT", `${options.systemFile} is empty.`, { next });
  }
  const toolResult = options.toolResult === undefined ? undefined : jsonOf(options.toolResult);
  const setMessage = options.setMessage?.map(messageEdit);
  const set = options.set && Object.fromEntries(options.set.map(settingEdit));
  return { system, model, provider, maxTokens, appendUser, setMessage, set, unset, response, toolResult, input, scope };
}

/** A shell takes the quotes off `effort="low"`, so a bare word is that text. */
function settingEdit(given: string): [path: string, value: unknown] {
  const [, path, text = ""] = /^([^=]+)=(.*)$/s.exec(given) ?? [];
  const parsed = parseJson(text);
  const isWord = /^[a-z][\w./-]*$/i.test(text) && !/^(True|False|None)$/.test(text);
  if (path && (parsed !== undefined || isWord)) return [path, parsed === undefined ? text : parsed];
  throw new RewindError("BAD_INPUT", `--set takes PATH=JSON, and this is ${JSON.stringify(given)}.`, {
    next: `As in: --set temperature=0, or --set 'stop=["END"]'`,
  });
}

/** The program has joined the flag's two words, since commander gives an option only one. */
function messageEdit(joined: string): { index: number; block?: number; text: string } {
  const [, index, block, text] = /^(-?\d+)(?:\.(\d+))?\0(.*)$/s.exec(joined) ?? [];
  if (text !== undefined) return { index: Number(index), ...(block && { block: Number(block) }), text };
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

/** As an editor saves it: a byte order mark, Windows line ends and the last line end are not part of the text. */
export function readText(file: string): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file));
    return text.replaceAll("\r\n", "\n").replace(/\n+$/, "");
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot read ${file} as UTF-8 text: ${messageOf(cause)}`, { cause });
  }
}
