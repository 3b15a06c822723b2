import { commandLine } from "../base/command-line.js";
import { type DiffPiece, markPiece, wordDiff } from "../base/word-diff.js";
import { type Drift, driftHeadline, type ShownDifference } from "./drift.js";

const CODE_CHANGED: Drift["reason"][] = ["mismatch", "extra", "unused", "ended"];

export interface DriftReport {
  headline: string;
  path?: string;
  diff: DiffPiece[];
  next: { why: string; command: string }[];
}

export interface DriftContext {
  /** How the user named the session. Default: its id. */
  selector?: string;
  /** The flags that said how to run the agent, and its command after `--`. Absent when there is none to repeat. */
  agentWords?: string[];
}

/** What happened, and what to run next. */
export function reportDrift(drift: Drift, { selector = drift.session, agentWords }: DriftContext = {}): DriftReport {
  const difference = drift.reason === "mismatch" ? drift.difference : undefined;
  const next = [lookAt(drift, selector)];
  const hint = difference?.hint;
  if (agentWords && hint) {
    const retry = commandLine("replay", selector, hint.flag, hint.value, ...agentWords);
    next.unshift({ why: `it looks like ${hint.looksLike}; to leave it out of matching`, command: retry });
  }
  if (agentWords && CODE_CHANGED.includes(drift.reason)) {
    const live = commandLine("replay", selector, "--drift", "live", ...agentWords);
    next.push({ why: "to go live from here, and save the result as a fork", command: live });
  }
  const commandAt = agentWords?.indexOf("--") ?? -1;
  if (agentWords && commandAt >= 0) {
    const proxy = agentWords.slice(0, commandAt).filter((flag) => flag === "--proxy");
    const again = commandLine("record", ...proxy, ...agentWords.slice(commandAt));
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
