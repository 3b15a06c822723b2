/** Edits a JSON request in place, for any API that says where its messages are. */
import { RewindError } from "../base/errors.js";
import { isObject, type JsonObject, parseJson } from "../base/json.js";
import type { Message } from "./messages.js";
import type { RequestEdit } from "./provider.js";
import type { ApiRequest } from "./wire-api.js";

/** The piece of a request that is read as one neutral message. */
export interface Turn {
  role: Message["role"];
}

/** What editing must know of an API. */
export interface EditDialect<T extends Turn> {
  /** One turn for each message of `parseRequest`, in its order. */
  readTurns(request: JsonObject): T[];
  writeTurns(request: JsonObject, turns: T[]): void;
  newTurn(role: "system" | "user", text: string): T;
  withText(turn: T, text: string): T;
  maxTokensKey(request: JsonObject): string;
}

/** Makes a `WireApi.editRequest` that changes only the body. */
export function requestEditor<T extends Turn>(dialect: EditDialect<T>) {
  return (request: ApiRequest, edit: RequestEdit) => ({ ...request, body: editBody(dialect, request.body, edit) });
}

function editBody<T extends Turn>(dialect: EditDialect<T>, body: string, edit: RequestEdit): string {
  const editsTurns = edit.system !== undefined || (edit.messages ?? []).length > 0;
  if (!editsTurns && edit.model === undefined && edit.maxTokens === undefined) return body;
  const edited = rewriteJson(body, (request) => {
    if (edit.model !== undefined) request.model = edit.model;
    if (edit.maxTokens !== undefined) request[dialect.maxTokensKey(request)] = edit.maxTokens;
    if (!editsTurns) return;
    const before = dialect.readTurns(request);
    const after = editTurns(dialect, before, edit);
    if (JSON.stringify(after) !== JSON.stringify(before)) dialect.writeTurns(request, after);
  });
  if (edited === undefined) throw new RewindError("BAD_INPUT", "The request has no JSON body, so it cannot be edited.");
  return edited;
}

function editTurns<T extends Turn>(dialect: EditDialect<T>, turns: T[], { system, messages = [] }: RequestEdit): T[] {
  const promptLength = skipping("system", turns, 0);
  const kept: (T | undefined)[] = [...turns];
  // What goes before each turn, and after the last.
  const inserted = Array.from({ length: turns.length + 1 }, (): T[] => []);

  if (system !== undefined) {
    kept.fill(undefined, 0, promptLength);
    const first = promptLength > 0 ? turns[0] : undefined;
    if (system !== "" && first) kept[0] = dialect.withText(first, system);
    else if (system !== "") inserted[0]?.push(dialect.newTurn("system", system));
  }
  for (const edit of messages) {
    if (edit.op === "set") {
      kept[edit.index] = dialect.withText(turnAt(turns, edit.index), edit.text);
      continue;
    }
    if (edit.after !== -1) turnAt(turns, edit.after);
    const place = skipping("tool", turns, Math.max(edit.after + 1, promptLength));
    inserted[place]?.push(dialect.newTurn("user", edit.text));
  }
  return inserted.flatMap((added, index) => [...added, kept[index]]).filter((turn) => turn !== undefined);
}

/** The first index from `start` whose turn has another role. */
function skipping(role: Turn["role"], turns: Turn[], start: number): number {
  let index = start;
  while (turns[index]?.role === role) index++;
  return index;
}

function turnAt<T>(turns: T[], index: number): T {
  const turn = turns[index];
  if (turn) return turn;
  const range = turns.length > 0 ? `messages 0 to ${turns.length - 1}` : "no messages";
  throw new RewindError("BAD_INPUT", `There is no message ${index}: the request has ${range}.`);
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const HELD_INTEGER = /\{"\\u0000integer":"(-?\d+)"\}/g;

/**
 * Lets `change` alter a JSON object in place. Integers too large for a double, such as ids in a tool's arguments, keep
 * their digits, and text that was not changed keeps its layout. Undefined when the text is not a JSON object.
 */
function rewriteJson(text: string, change: (value: JsonObject) => void): string | undefined {
  const value = parseJson(/\d{16}/.test(text) ? text.replace(STRING_OR_NUMBER, holdLargeInteger) : text);
  if (!isObject(value)) return undefined;
  const before = JSON.stringify(value);
  change(value);
  const after = JSON.stringify(value);
  return after === before ? text : after.replace(HELD_INTEGER, "$1");
}

function holdLargeInteger(token: string): string {
  const isLarge = /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return isLarge ? `{"\\u0000integer":"${token}"}` : token;
}
