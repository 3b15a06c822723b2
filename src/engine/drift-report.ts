import { commandLine } from "../session/command-line.js";
import { type DiffPiece, markPiece, wordDiff } from "../session/word-diff.js";
import { type Drift, driftHeadline, type ShownDifference } from "./drift.js";

export interface DriftReport {
  headline: string;
  path?: string;
  diff: DiffPiece[];
  next: { why: string; command: string }[];
}

export interface DriftContext {
  /** How the user named the session. Default: its id. */
  selector?: string;
  /** The agent's command, if there is one to repeat. */
  command?: string[];
  /** The flags that the replay already had. */
  flags?: string[];
}

/** What happened, and what to run next. */
export function reportDrift(
  drift: Drift,
  { selector = drift.session, command, flags = [] }: DriftContext = {},
): DriftReport {
  const difference = drift.reason === "mismatch" ? drift.difference : undefined;
  const next = [lookAt(drift, selector)];
  const hint = difference?.hint;
  if (command && hint) {
    const retry = commandLine("replay", selector, ...flags, hint.flag, hint.value, "--", ...command);
    next.unshift({ why: `it looks like ${hint.looksLike}; to leave it out of matching`, command: retry });
  }
  if (command) {
    const again = commandLine("record", ...flags.filter((flag) => flag === "--proxy"), "--", ...command);
    next.push({ why: "to record the agent as it is now", command: again });
  }
  return { headline: driftHeadline(drift), path: difference?.path, diff: difference ? piecesOf(difference) : [], next };
}

export function driftText({ headline, path, diff, next }: DriftReport, mark = markPiece): string {
  const difference = path ? ["", `  ${path}`, `    ${diff.map(mark).join("").replaceAll("\n", "\n    ")}`] : [];
  const commands = next.flatMap(({ why, command }) => [`  ${why}:`, `    ${command}`]);
  return [headline, ...difference, "", "Next,", ...commands].join("\n");
}

function lookAt(drift: Drift, selector: string): DriftReport["next"][number] {
  switch (drift.reason) {
    case "mismatch":
    case "unused":
    case "abandoned":
    case "partial":
      return { why: "to see the recorded step", command: commandLine("show", selector, drift.step) };
    case "blocked":
    case "toolMiss":
    case "cannotGoLive":
    case "extra":
    case "ended":
      return { why: "to see what was recorded", command: commandLine("inspect", selector) };
    case "unservable":
      return { why: "to see what can be served", command: commandLine("doctor", selector) };
  }
}

function piecesOf({ expected, actual }: ShownDifference): DiffPiece[] {
  return wordDiff(expected ?? "", actual ?? "");
}
