/** The lines that an agent printed: as notes in a session, and in a file through which a replay's processes report. */
import fs from "node:fs";
import path from "node:path";
import { asNumber, asString, isObject, parseJson } from "../base/json.js";
import { readNotes } from "./notes.js";
import type { Track } from "./tracks.js";

export type OutputDescriptor = 1 | 2;
export const STREAM_NAMES = { 1: "stdout", 2: "stderr" } as const;

/** Some lines of one process, redacted, as a terminal would have left them. */
export interface Printed {
  fd: OutputDescriptor;
  lines: string[];
  /** Set when they were written some time after the agent gave them, as a logger's buffer or worker does. */
  deferred?: boolean;
  /** Why no more lines were kept, as a clause. */
  cut?: string;
  /** The ids of the process and its parent. */
  pids?: number[];
}

export function printedBy({ spans }: Track): Printed[] {
  return readNotes(spans, "output").flatMap(asPrinted);
}

/** Not among the channel's reports, which the launcher reads again and again while the agent runs. */
export function printedFile(scratch: string): string {
  return path.join(scratch, "printed.jsonl");
}

/** What all the processes of a run have printed so far. */
export function readPrinted(scratch: string): Printed[] {
  const file = printedFile(scratch);
  const text = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  return text.split("\n").map(parseJson).flatMap(asPrinted);
}

/** What to tell the user of output that a session does not hold. */
export function outputWarnings(tracks: readonly Track[]): string[] {
  const cuts = tracks.flatMap(printedBy).filter(({ cut }) => cut !== undefined);
  return [
    ...new Set(
      cuts.map(({ fd, cut }) => `The end of ${STREAM_NAMES[fd]} was not recorded, and is not compared: ${cut}.`),
    ),
  ];
}

function asPrinted(note: unknown): Printed[] {
  if (!isObject(note) || (note.fd !== 1 && note.fd !== 2)) return [];
  const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
  const lines = list(note.lines).flatMap((line) => asString(line) ?? []);
  const pids = list(note.pids).flatMap((pid) => asNumber(pid) ?? []);
  return [{ fd: note.fd, lines, pids, deferred: note.deferred === true, cut: asString(note.cut) }];
}
