import { type Advice, commandFor, option } from "../base/advice.js";
import { type DiffPiece, markPiece, wordDiff } from "../base/word-diff.js";
import { type Drift, differenceOf, driftHeadline, driftNotes } from "./drift.js";

const CODE_CHANGED: Drift["reason"][] = ["mismatch", "extra", "unused", "ended"];

export interface DriftReport {
  headline: string;
  path?: string;
  diff: DiffPiece[];
  /** Sentences on the step that was expected, and on the inputs that differ. */
  notes: string[];
  next: { why: string; advice: Advice }[];
}

/** How the agent was run, as the input of the replay operation. */
type AgentInput = {
  command?: readonly string[];
  handler?: string;
  proxy?: boolean;
  ignore?: readonly string[];
  ignorePattern?: readonly string[];
  ignoreHeader?: readonly string[];
  allowHost?: readonly string[];
  ignoreHost?: readonly string[];
  turn?: number;
  asRecorded?: boolean;
  ignoreOutput?: boolean;
  runEffects?: boolean;
};

export interface DriftContext {
  /** How the user named the session. Default: its id. */
  selector?: string;
  /** Absent when there is no agent to run again. */
  agent?: AgentInput;
}

/** What happened, and what to run next. */
export function reportDrift(drift: Drift, { selector, agent }: DriftContext = {}): DriftReport {
  const session = selector ?? drift.session;
  const difference = differenceOf(drift);
  const next: DriftReport["next"] = [];
  const advise = (why: string, operation: string, input: Advice["input"]) =>
    next.push({ why, advice: { operation, input } });

  const isEdited = drift.inputs?.some(({ how }) => how !== "redacted");
  const notes = driftNotes(drift);
  // With no command to spell, the options are named as a test or the library takes them.
  if (!agent && isEdited) notes.push(`To serve the recorded files and variables, add ${option("asRecorded", true)}.`);
  if (!agent && drift.reason === "output")
    notes.push(`To leave the output unchecked, add ${option("ignoreOutput", true)}.`);
  if (agent && isEdited)
    advise("to serve the recorded files and variables", "replay", { session, ...agent, asRecorded: true });
  if (agent && difference?.hint) {
    const { looksLike, option: name, value } = difference.hint;
    const ignoring = { ...agent, [name]: [value, ...(agent[name] ?? [])] };
    advise(`it looks like ${looksLike}; to leave it out of matching`, "replay", { session, ...ignoring });
  }
  if (agent && drift.reason === "output") {
    advise("to leave the output unchecked", "replay", { session, ...agent, ignoreOutput: true });
    advise("to save the new output as a fork", "replay", { session, drift: "live", ...agent });
  }
  if (drift.reason === "unservable") advise("to see what can be served", "doctor", { session });
  else if ("expected" in drift) advise("to see the recorded step", "show", { session, step: drift.step });
  else advise("to see what was recorded", "inspect", { session });
  if (agent && drift.reason === "effect")
    advise("to let it run for real", "replay", { session, ...agent, runEffects: true });
  if (agent && CODE_CHANGED.includes(drift.reason))
    advise("to go live from here, and save the result as a fork", "replay", { session, drift: "live", ...agent });
  if (agent?.command?.length)
    advise("to record the agent as it is now", "record", { proxy: agent.proxy || undefined, command: agent.command });

  const diff = difference ? wordDiff(difference.expected ?? "", difference.actual ?? "") : [];
  return { headline: driftHeadline(drift), path: difference?.path, diff, notes, next };
}

/** `mark` styles a piece of the diff, and `spell` writes a piece of advice. */
export function driftText(
  { headline, path, diff, notes, next }: DriftReport,
  mark = markPiece,
  spell = commandFor,
): string {
  const difference = path ? ["", `  ${path}`, `    ${diff.map(mark).join("").replaceAll("\n", "\n    ")}`] : [];
  const commands = next.flatMap(({ why, advice }) => [`  ${why}:`, `    ${spell(advice)}`]);
  return [headline, ...difference, ...(notes.length > 0 ? ["", ...notes] : []), "", "Next,", ...commands].join("\n");
}
