import { RewindError } from "../../base/errors.js";
import { isObject } from "../../base/json.js";
import { type Edits, forkSettings } from "../edits.js";
import type { Action } from "./search-file.js";

const FIELDS = ["id", "label", "overrides", "prior", "atStep", "site"];
const TEXT_EDITS = ["system", "model", "appendUser", "response", "input"];
const ANSWERS = ["response", "toolResult", "input"];

/** Checks actions that came from a file or from the user's code, before anything is paid for. */
export function checkActions(given: unknown): Action[] {
  if (!Array.isArray(given)) throw badAction("The actions must be a list.");
  const actions = given.map(checkAction);
  const repeated = actions.find(({ id }, index) => actions.findIndex((other) => other.id === id) < index);
  if (repeated) throw badAction(`Two actions are named "${repeated.id}".`);
  return actions;
}

function checkAction(given: unknown, index: number): Action {
  if (!isObject(given)) throw badAction(`Action ${index + 1} is not an object.`);
  const { label, id = label, overrides = {}, prior = 1, atStep, site } = given;
  if (typeof id !== "string" || id === "") throw badAction(`Action ${index + 1} needs an id.`);
  const demand = (holds: boolean, rule: string) => {
    if (!holds) throw badAction(`In the action "${id}", ${rule}.`);
  };
  for (const name of Object.keys(given)) demand(FIELDS.includes(name), `"${name}" is none of ${FIELDS.join(", ")}`);
  demand(isOptionalText(label) && isOptionalText(site), "label and site must be texts");
  demand(Number.isFinite(prior) && Number(prior) > 0, "prior must be a number above 0");
  const isStep = Number.isInteger(atStep) && Number(atStep) >= 0;
  demand(atStep === undefined || atStep === "next" || isStep, 'atStep must be a step\'s number, or "next"');
  demand(atStep === undefined || site === undefined, "only one of atStep and site may be given");
  demand(isObject(overrides), "overrides must be an object");

  const edits = overrides as Edits;
  for (const name of TEXT_EDITS) demand(isOptionalText(edits[name as keyof Edits]), `${name} must be a text`);
  const messages = [edits.setMessage ?? []].flat();
  demand(messages.every(isMessageEdit), "setMessage must be { index, text }, or a list of them");
  demand(["undefined", "function"].includes(typeof edits.transformRequest), "transformRequest must be a function");
  forkSettings(undefined, { ...edits, toolResult: undefined }, {});
  return { ...given, id } as Action;
}

const isOptionalText = (value: unknown) => value === undefined || typeof value === "string";
const isMessageEdit = (edit: unknown) =>
  isObject(edit) && Number.isInteger(edit.index) && typeof edit.text === "string";

function badAction(message: string): RewindError {
  return new RewindError("BAD_INPUT", message, {
    next: 'Write actions like this: [{ "id": "brief", "overrides": { "system": "Be brief." } }]',
  });
}

/** What the edits would overwrite, if they were stacked on others. */
function partsChanged({ scope: _, setMessage = [], ...edits }: Edits = {}): string[] {
  const names = Object.entries(edits).flatMap(([name, value]) => (value === undefined ? [] : [name]));
  return [
    ...names.map((name) => (ANSWERS.includes(name) ? "answer" : name)),
    ...[setMessage].flat().map(({ index }) => `message ${index}`),
  ];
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
  const all = actions.map(({ overrides = {} }) => overrides);
  const entries = all.flatMap((edits) => Object.entries(edits)).filter(([, value]) => value !== undefined);
  const messages = all.flatMap(({ setMessage = [] }) => setMessage);
  return { ...Object.fromEntries(entries), ...(messages.length > 0 && { setMessage: messages }) };
}
