/** What a session holds of the machine that it was recorded on, besides its steps. */
import { asString } from "../base/json.js";
import { fileHistories } from "../session/file-notes.js";
import { readNotes } from "../session/notes.js";
import type { Session } from "../session/session.js";

/** The stored paths of the files whose content it holds because the agent read them, sorted. */
export function filesRead({ tracks }: Session): string[] {
  const histories = tracks.flatMap((track) => [...fileHistories(track)]);
  const held = histories.filter(([, { contents }]) => [...contents.values()].some(Boolean));
  return [...new Set(held.map(([path]) => path))].sort();
}

/** Sorted, and once for each value that some process saw. The value is null for a variable that was not set. */
export function variablesRead({ spans }: Session): { name: string; value: string | null }[] {
  const read = readNotes(spans, "variables").flatMap((note) => {
    const [name, value] = Array.isArray(note) ? note : [];
    return typeof name === "string" ? JSON.stringify({ name, value: asString(value) ?? null }) : [];
  });
  return [...new Set(read)].sort().map((json) => JSON.parse(json));
}
