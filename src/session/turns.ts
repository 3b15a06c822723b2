/** The turns of a server's session. */
import { RewindError } from "../base/errors.js";
import { counted } from "../base/quantities.js";
import type { Session } from "./session.js";
import type { Track } from "./tracks.js";

export interface Turn {
  /** Counted from 1. */
  number: number;
  track: Track;
}

/** The tracks that were started with an input, in their order. */
export function turnsOf({ tracks }: Pick<Session, "tracks">): Turn[] {
  const started = tracks.filter(({ facts }) => facts.input !== undefined);
  return started.map((track, index) => ({ number: track.facts.turn ?? index + 1, track }));
}

export function selectTurn(session: Session, number: number): Turn {
  const turns = turnsOf(session);
  const turn = turns.find((one) => one.number === number);
  if (turn) return turn;
  const has =
    turns.length === 0 ? "it was not recorded in turns" : `it has ${counted(turns.length, "turn")}, counted from 1`;
  throw new RewindError("STEP_NOT_FOUND", `Session "${session.id}" has no turn ${number}: ${has}.`, {
    next: { operation: "inspect", input: { session: session.id } },
  });
}
