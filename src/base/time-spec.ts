import { RewindError } from "./errors.js";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const AGE = /^(\d+(?:\.\d+)?)\s*([smhdw])$/;
const DATE = /^(\d{4})-(\d\d)-(\d\d)([T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?$/;

/** An age such as `30d`, in milliseconds. */
export function parseAge(text: string): number {
  const [, count, unit = ""] = AGE.exec(text.trim()) ?? [];
  if (count !== undefined) return Number(count) * (UNIT_MS[unit] as number);
  const next = "Give a number and s, m, h, d or w, as in 30d.";
  throw new RewindError("BAD_INPUT", `"${text}" is not an age.`, { next });
}

/** A moment, in milliseconds since the epoch. A day is a local one, and `edge` says which end of it is meant. */
export function parseTime(given: string | Date, edge: "start" | "end", now = new Date()): number {
  const time = given instanceof Date ? given.getTime() : momentOf(given.trim(), edge, now);
  if (!Number.isNaN(time)) return time;
  const next = "Give an age (2h, 3d), today, yesterday, a date (2026-03-14) or a date and time (2026-03-14T09:30).";
  throw new RewindError("BAD_INPUT", `"${given}" is not a time.`, { next });
}

function momentOf(text: string, edge: "start" | "end", now: Date): number {
  const dayEdge = (year: number, month: number, day: number) =>
    edge === "start" ? new Date(year, month, day).getTime() : new Date(year, month, day + 1).getTime() - 1;
  if (AGE.test(text)) return now.getTime() - parseAge(text);
  const daysAgo = ["today", "yesterday"].indexOf(text);
  if (daysAgo >= 0) return dayEdge(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);

  const [, year, month, day, clock] = DATE.exec(text) ?? [];
  const date = [Number(year), Number(month) - 1, Number(day)] as const;
  // `Date` would roll the 31st of February over into March.
  if (new Date(...date).getMonth() !== date[1]) return Number.NaN;
  return clock ? Date.parse(text.replace(" ", "T")) : dayEdge(...date);
}
