/** Which of the files and variables that differ from the recording may have caused a drift. */
import { type ChangedInput, type Drift, differenceOf } from "./drift.js";
import type { InputDifference } from "./effects.js";

const MAX_NAMED = 5;
/** Shorter text, such as `1`, turns up on one side of a difference by chance. */
const MIN_CLUE_LENGTH = 2;
/** A difference shows only a few hundred characters, so a long clue is looked for by its ends. */
const CLUE_END_LENGTH = 40;

export function withCauses(drift: Drift, differences: readonly InputDifference[]): Drift {
  const inputs = rankedInputs(differences, drift);
  if (inputs.length === 0) return drift;
  const more = inputs.length - MAX_NAMED;
  return { ...drift, inputs: inputs.slice(0, MAX_NAMED), ...(more > 0 && { moreInputs: more }) };
}

/** Each input once. Those whose change shows in `drift` come first, then the project's own files and the variables. */
export function rankedInputs(differences: readonly InputDifference[], drift?: Drift): ChangedInput[] {
  const sides = drift ? sidesOf(drift) : [];
  const shows = (clue: string) => sides.filter((side) => side.includes(clue)).length === 1;
  const inputs = new Map<string, ChangedInput>();
  for (const { kind, name, how, clues } of differences) {
    const key = `${kind} ${name}`;
    const likely = inputs.get(key)?.likely || clues.flatMap(spellingsOf).some(shows);
    inputs.set(key, { kind, name, how, likely });
  }
  const rank = ({ kind, name, likely }: ChangedInput) =>
    Number(likely) * 2 + Number(kind === "variable" || name.startsWith("./"));
  return [...inputs.values()].sort((a, b) => rank(b) - rank(a));
}

/** What was recorded, and what the agent did in its place. */
function sidesOf(drift: Drift): string[] {
  const { expected = "", actual = "" } = differenceOf(drift) ?? {};
  return [
    `${expected}\n${"expected" in drift ? drift.expected : ""}`,
    `${actual}\n${"actual" in drift ? drift.actual : ""}`,
  ];
}

function spellingsOf(clue: string): string[] {
  const text = clue.trim();
  if (text.length < MIN_CLUE_LENGTH) return [];
  const ends = [text.slice(0, CLUE_END_LENGTH), text.slice(-CLUE_END_LENGTH)];
  return ends.flatMap((end) => [end, JSON.stringify(end).slice(1, -1)]);
}
