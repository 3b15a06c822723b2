/** What a boundary knows of a call beyond its kind. Only database statements and connections have traits. */

export const TRAITS = [
  /** It changes data. */
  "write",
  /** It prepares a process or a connection, so a server makes it in whichever turn comes first. */
  "setup",
  /** It begins or ends a transaction or a savepoint. */
  "transaction",
  /** A framework's checkpointer or memory made it. */
  "memory",
  /** Its database is in this process's memory, so it has no effect outside. */
  "private",
  /** It opens a connection, on which the agent may go on to say something new. */
  "opening",
] as const;
export type Trait = (typeof TRAITS)[number];

export function hasTrait({ traits }: { traits?: readonly Trait[] }, ...wanted: Trait[]): boolean {
  return traits?.some((trait) => wanted.includes(trait)) === true;
}

/** Whether a call only keeps the agent's own machinery going, and is nothing that the agent chose to do. */
export function isUpkeep(call: { traits?: readonly Trait[] }): boolean {
  return hasTrait(call, "setup", "transaction", "memory");
}
