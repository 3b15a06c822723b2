import { sum, wilsonInterval } from "../statistics.js";
import type { BlameRollout, BlameStep, Finding, Suspect } from "./blame-file.js";
import { type Counts, type Drop, dropsOf, informationAt } from "./change-point.js";

/** A step is named when it is this likely. */
const ENOUGH = 0.9;
/** No more rollouts are paid for when a step is this likely. */
const SETTLED = 0.995;
/**
 * The next step is chosen as if the evidence were only this strong. At full strength, a few lucky rollouts hold the
 * search in the wrong place until the budget is gone.
 */
const CAUTION = 0.4;
const UNKNOWNS_TO_GIVE_UP = 10;
const MAX_SUSPECTS = 5;

interface Tally extends Counts {
  step: number;
  toolMisses: number;
  errors: number;
}

const COUNTED_AS = { reached: "successes", missed: "failures", "tool-miss": "toolMisses", error: "errors" } as const;

/** The outcomes so far: where to look next, and what they show. */
export class Evidence {
  private readonly tallies: Tally[];
  private drops: Drop[];

  /** `candidates` are step numbers, in order. */
  constructor(candidates: readonly number[]) {
    this.tallies = candidates.map((step) => ({ step, successes: 0, failures: 0, toolMisses: 0, errors: 0 }));
    this.drops = dropsOf(this.tallies);
  }

  add({ step, outcome }: Pick<BlameRollout, "step" | "outcome">): void {
    const tally = this.tallies.find((one) => one.step === step) as Tally;
    tally[COUNTED_AS[outcome]]++;
    this.drops = dropsOf(this.tallies);
  }

  /** Why more rollouts would be wasted, once that is so. */
  get stop(): "settled" | "unusable" | undefined {
    if (likeliest(this.drops).probability >= SETTLED) return "settled";
    const unknown = sum(this.tallies.map(unknownOf));
    const known = sum(this.tallies.map(samplesOf));
    return unknown >= UNKNOWNS_TO_GIVE_UP && unknown > known ? "unusable" : undefined;
  }

  nextStep(): number {
    const weakened = this.tallies.map(({ successes, failures }) => ({
      successes: successes * CAUTION,
      failures: failures * CAUTION,
    }));
    const information = informationAt(dropsOf(weakened));
    const worth = this.tallies.map((tally, index) => {
      const chanceOfAnswer = (samplesOf(tally) + 1) / (samplesOf(tally) + unknownOf(tally) + 1);
      return { step: tally.step, value: (information[index] ?? 0) * chanceOfAnswer };
    });
    return worth.reduce((best, one) => (one.value > best.value ? one : best)).step;
  }

  finding(): Finding {
    const best = likeliest(this.drops);
    const hangsOnToolMisses = this.hangsOnToolMisses(best);
    const isClear = best.probability >= ENOUGH && !hangsOnToolMisses;
    const step = isClear ? this.stepAt(best) : null;
    const clearVerdict = step === null ? "never" : "found";
    return {
      verdict: isClear ? clearVerdict : "weak",
      step,
      suspects: this.suspects(),
      hangsOnToolMisses,
      steps: this.tallies.filter((tally) => samplesOf(tally) + unknownOf(tally) > 0).map(summaryOf),
    };
  }

  /** Whether the answer would change if the tool misses had succeeded, as rollouts that take a new path well may. */
  private hangsOnToolMisses({ after }: Drop): boolean {
    if (this.tallies.every(({ toolMisses }) => toolMisses === 0)) return false;
    const hopeful = this.tallies.map((tally) => ({ ...tally, successes: tally.successes + tally.toolMisses }));
    return likeliest(dropsOf(hopeful)).after !== after;
  }

  private suspects(): Suspect[] {
    const suspects: Suspect[] = [];
    let covered = 0;
    for (const drop of this.drops.toSorted((a, b) => b.probability - a.probability).slice(0, MAX_SUSPECTS)) {
      if (covered < 0.95) suspects.push({ step: this.stepAt(drop), probability: drop.probability });
      covered += drop.probability;
    }
    return suspects;
  }

  private stepAt({ after }: Drop): number | null {
    return this.tallies[after]?.step ?? null;
  }
}

function likeliest(drops: Drop[]): Drop {
  return drops.reduce((best, drop) => (drop.probability > best.probability ? drop : best));
}

function samplesOf({ successes, failures }: Tally): number {
  return successes + failures;
}

function unknownOf({ toolMisses, errors }: Tally): number {
  return toolMisses + errors;
}

function summaryOf(tally: Tally): BlameStep {
  const { step, successes } = tally;
  const samples = samplesOf(tally);
  const chance = samples === 0 ? null : successes / samples;
  return { step, samples, successes, unknown: unknownOf(tally), chance, interval: wilsonInterval(successes, samples) };
}
