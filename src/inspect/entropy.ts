import { RewindError } from "../base/errors.js";
import { type DrawApi, parseDrawKey, readJournal } from "../session/journal.js";
import type { Session } from "../session/session.js";
import { STDIN_NOTES } from "../session/stdin.js";
import { describeCall, type Step } from "../session/step.js";
import { ENTROPY_KINDS, type EntropyKind } from "../session/step-kinds.js";
import { stepValues } from "../session/step-values.js";
import type { Track } from "../session/tracks.js";
import { variablesRead } from "./inputs-read.js";
import { type SelectOptions, type StepChoice, selectStep } from "./select-step.js";

/** One value that the agent drew. What does not apply is null. */
export interface Draw {
  source: EntropyKind;
  /** What was called, as in `Date`; for a step, its name. */
  name: string;
  value: unknown;
  /** Set when the draw is a step of its own, as those of `ctx` are. `input` is then what it asked for. */
  step: number | null;
  input: unknown;
  site: string | null;
  /** The step of the tool in which it was drawn. */
  within: number | null;
  /** The nearest file of the user's code, and the package that drew on its behalf. */
  file: string | null;
  package: string | null;
}

/** Steps come first, in order. The other draws follow, in order for each line of code that drew. */
export interface Entropy {
  session: string;
  draws: Draw[];
}

export interface EntropyChoice extends StepChoice {
  source?: EntropyKind;
}

/** Timers are in the journal too, and are not entropy. */
const JOURNAL_SOURCES = new Map<DrawApi, Pick<Draw, "source" | "name">>([
  ["date", { source: "clock", name: "Date" }],
  ["perf", { source: "clock", name: "performance.now" }],
  ["hrtime", { source: "clock", name: "process.hrtime" }],
  ["random", { source: "random", name: "Math.random" }],
  ["uuid", { source: "uuid", name: "randomUUID" }],
  ["id", { source: "uuid", name: "id" }],
  ["bytes", { source: "uuid", name: "id bytes" }],
]);

/**
 * By default every draw, but for the variables that are not steps, since agents read hundreds. A chosen step gives its
 * own value or, for a tool, what was drawn in its body.
 */
export function entropyDraw(session: Session, choice: EntropyChoice = {}, options: SelectOptions = {}): Entropy {
  const { source } = choice;
  const steps = session.tracks.flatMap(stepDraws).sort((a, b) => Number(a.step) - Number(b.step));
  const others = source === "env" ? variableDraws(session) : session.tracks.flatMap(journalDraws);
  const draws = [...steps, ...others].filter((draw) => !source || draw.source === source);
  if (choice.step === undefined && choice.site === undefined) return { session: session.id, draws };

  const atSite = choice.step === undefined ? draws.filter(({ site }) => site === choice.site) : [];
  if (atSite.length > 0) return { session: session.id, draws: atSite };
  const step = selectStep(session, choice, options);
  const chosen = draws.filter((draw) => draw.step === step.step || draw.within === step.step);
  if (chosen.length > 0) return { session: session.id, draws: chosen };
  const message = `Step ${step.step} (${describeCall(step)}) drew no ${source ? `${source} ` : ""}value.`;
  const next = { operation: "entropy", input: { session: options.selector ?? session.id } };
  throw new RewindError("STEP_NOT_FOUND", message, { next });
}

function stepDraws(track: Track): Draw[] {
  return track.steps.flatMap((step) => {
    const source = ENTROPY_KINDS.find((known) => known === step.kind);
    if (!source) return [];
    const { input = null, output: value = null } = stepValues(step) ?? {};
    const place = { site: step.site ?? null, within: stepAt(track, step.within), file: null, package: null };
    return [{ source, name: step.name, value, step: step.step, input, ...place }];
  });
}

function journalDraws(track: Track): Draw[] {
  return [...readJournal(track.spans).draws].flatMap(([key, values]) => {
    const { api, packageName, lines, within } = parseDrawKey(key);
    const drawn = JOURNAL_SOURCES.get(api);
    if (!drawn || packageName.startsWith(STDIN_NOTES)) return [];
    const place = { within: stepAt(track, within), file: lines[0]?.file ?? null, package: packageName || null };
    return values.map((value) => ({ ...drawn, value, step: null, input: null, site: null, ...place }));
  });
}

function variableDraws(session: Session): Draw[] {
  const place = { step: null, input: null, site: null, within: null, file: null, package: null };
  return variablesRead(session).map((variable) => ({ source: "env", ...variable, ...place }));
}

function stepAt({ steps }: Track, seq: Step["within"]): number | null {
  return seq === undefined ? null : (steps.find((step) => step.seq === seq)?.step ?? null);
}
