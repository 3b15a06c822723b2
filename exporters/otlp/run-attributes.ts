/** Resource attributes of an exported session. */
export const RunAttr = {
  /** The same for all spans of one recording, and for no other, whatever the sessions are called. */
  id: "rewind.run.id",
  /** How many spans were exported, so that a shorter count is a loss. */
  spans: "rewind.run.spans",
} as const;
