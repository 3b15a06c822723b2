import { RewindError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import type { Message } from "./messages.js";
import type { RequestEdit } from "./provider.js";
import { rewriteJson } from "./rewrite-json.js";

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

export function editWith<T extends Turn>(dialect: EditDialect<T>, body: string, edit: RequestEdit): string {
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
