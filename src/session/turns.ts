/** The turns of a server's session. */
import { RewindError } from "../base/errors.js";
import { counted } from "../base/quantities.js";
import type { Session } from "./session.js";
import { numberTurns, type Turn } from "./turn-numbers.js";

/** The tracks that were started with an input, in their order. */
export function turnsOf(session: Session): Turn[] {
  return numberTurns(session).turns;
}

export function selectTurn(session: Session, number: number): Turn {
  const { turns, missing } = numberTurns(session);
  const turn = turns.find((one) => one.number === number);
  if (turn) return turn;
  const has =
    turns.length === 0 ? "it was not recorded in turns" : `it has ${counted(turns.length, "turn")}, counted from 1`;
  const why = missing.some(([first, last]) => number >= first && number <= last) ? "that one was not stored" : has;
  throw new RewindError("STEP_NOT_FOUND", `Session "${session.id}" has no turn ${number}: ${why}.`, {
    next: { operation: "inspect", input: { session: session.id } },
  });
}
