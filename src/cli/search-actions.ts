import fs from "node:fs";
import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import { messageOf, RewindError } from "../base/errors.js";
import { isObject } from "../base/json.js";
import { checkActions } from "../explore/search/actions.js";
import type { Action, SearchFile } from "../explore/search/search-file.js";

export interface ActionOptions {
  candidate?: string[];
  actions?: string;
}

/** From the flags, or with none from the search that is being resumed. */
export function actionsOf({ candidate = [], actions: file }: ActionOptions, saved: SearchFile | undefined): Action[] {
  const given = [...candidate.map(candidateAction), ...(file === undefined ? [] : readActions(file))];
  if (given.length > 0) return checkActions(given);
  // The last version of each is the one that was in use.
  if (saved)
    return checkActions([...new Map(unredacted(saved.actions, "actions").map((one) => [one.id, one])).values()]);
  throw new RewindError("BAD_INPUT", "A search needs something to try.", {
    next: 'Add --candidate "Label::system prompt" for each prompt, or --actions FILE.',
  });
}

/** A placeholder must not be sent, or looked for, in the place of what the user wrote. */
export function unredacted<T>(saved: T, what: string): T {
  if (placeholdersIn(JSON.stringify(saved) ?? "").length === 0) return saved;
  throw new RewindError("BAD_INPUT", `A secret was redacted from the saved ${what}.`, { next: "Give them again." });
}

/** `Label::` alone leaves the prompt as it is, which gives the others something to beat. */
function candidateAction(text: string): Action {
  const [, label = "", system] = /^(.*?)::(.*)$/s.exec(text) ?? [];
  if (label.trim() !== "") return { id: label.trim(), overrides: system ? { system } : {} };
  throw new RewindError("BAD_INPUT", "--candidate takes a label, two colons and a system prompt.", {
    next: 'As in: --candidate "Brief::Answer in one sentence."',
  });
}

function readActions(file: string): Action[] {
  let parsed: unknown;
  try {
    // The decoder drops the mark that some editors put first.
    parsed = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file)));
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot read ${file} as JSON: ${messageOf(cause)}`, { cause });
  }
  return checkActions(isObject(parsed) ? parsed.actions : parsed);
}
