/** Numbers the turns that this process gives each conversation, so that a reader can tell when one is missing. */

import { randomBytes } from "node:crypto";
import { dropOldestPast } from "../base/groups.js";
import { outsideRuns } from "../engine/scope.js";
import type { Facts } from "../session/facts.js";

const MAX_CONVERSATIONS = 10_000;

type Sequence = NonNullable<Facts["sequence"]>;

export class TurnSequences {
  private readonly latest = new Map<string, Sequence>();

  /** A conversation that has been forgotten begins a new sequence. */
  next(session: string): Sequence {
    const { id = outsideRuns(() => randomBytes(4).toString("hex")), number = 0 } = this.latest.get(session) ?? {};
    const sequence = { id, number: number + 1 };
    this.latest.delete(session);
    this.latest.set(session, sequence);
    dropOldestPast(MAX_CONVERSATIONS, this.latest);
    return sequence;
  }
}
