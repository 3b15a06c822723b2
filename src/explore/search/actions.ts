import { assertInput } from "../../base/assertions.js";
import { definedFields } from "../../base/json.js";
import { keysOf } from "../../base/json-path.js";
import { checkActionList } from "../check-input.js";
import { ANSWER_EDITS, type Edits, forkSettings } from "../edits.js";
import type { Action } from "./search-file.js";

/** Checks actions that came from a file or from the user's code, and gives each an id. */
export function checkActions(given: unknown): Action[] {
  checkActionList(given);
  const actions = (given as Action[]).map((action) => ({ ...action, id: action.id ?? action.label }));
  for (const [index, { id, overrides }] of actions.entries()) {
    assertInput(actions.findIndex((other) => other.id === id) === index, `Two actions are named "${id}".`);
    forkSettings(undefined, { ...overrides, toolResult: undefined }, {});
  }
  return actions;
}

const isAnswerEdit = (name: string) => ANSWER_EDITS.some((edit) => edit === name);

/** The parts of a step that the edits change. Two actions that change the same part cannot share a step. */
function partsChanged({ scope: _, setMessage = [], set = {}, unset = [], ...edits }: Edits = {}): string[] {
  const parts = Object.keys(definedFields(edits)).map((name) => (isAnswerEdit(name) ? "answer" : name));
  const paths = [...Object.keys(set), ...unset].map((path) => `setting ${keysOf(path).join(".")}`);
  return [...parts, ...paths, ...[setMessage].flat().map(({ index }) => `message ${index}`)];
}

export function changesNothing({ overrides }: Action): boolean {
  return partsChanged(overrides).length === 0;
}

/** Whether two actions can be made in one fork, with both keeping their meaning. */
export function canShareStep(a: Action, b: Action): boolean {
  if (changesNothing(a) || changesNothing(b) || a.overrides?.scope !== b.overrides?.scope) return false;
  const taken = partsChanged(a.overrides);
  return !partsChanged(b.overrides).some((part) => taken.includes(part));
}

/** The edits of actions that share a step. */
export function mergedEdits(actions: readonly Action[]): Edits {
  const all = actions.map(({ overrides = {} }) => definedFields(overrides));
  const messages = all.flatMap(({ setMessage = [] }) => setMessage);
  const set = all.some((one) => one.set) && { set: Object.assign({}, ...all.map((one) => one.set)) };
  const unset = all.some((one) => one.unset) && { unset: all.flatMap((one) => one.unset ?? []) };
  return Object.assign({}, ...all, messages.length > 0 && { setMessage: messages }, set, unset);
}
