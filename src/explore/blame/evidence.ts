import { sum, wilsonInterval } from "../statistics.js";
import type { BlameRollout, BlameStep, Finding, Suspect } from "./blame-file.js";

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

/** The outcomes of the rollouts from one step. */
interface Counts {
  successes: number;
  failures: number;
}

type Tally = Counts & { step: number; toolMisses: number; errors: number };

const COUNTED_AS = { reached: "successes", missed: "failures", "tool-miss": "toolMisses", error: "errors" } as const;
const samplesOf = ({ successes, failures }: Tally) => successes + failures;
const unknownOf = ({ toolMisses, errors }: Tally) => toolMisses + errors;

/** The outcomes so far: where to look next, and what they show. */
export class Evidence {
  private readonly tallies: Tally[];
  private drops: Drop[];

  /** `candidates` are step numbers, in order. */
  constructor(private readonly candidates: readonly number[]) {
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
    const weaken = (one: Tally) => ({ successes: one.successes * CAUTION, failures: one.failures * CAUTION });
    const information = informationAt(dropsOf(this.tallies.map(weaken)));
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
    const step = isClear ? (this.candidates[best.after] ?? null) : null;
    const clearVerdict = step === null ? "never" : "found";
    const steps = this.tallies.filter((tally) => samplesOf(tally) + unknownOf(tally) > 0).map(summaryOf);
    return { verdict: isClear ? clearVerdict : "weak", step, suspects: this.suspects(), hangsOnToolMisses, steps };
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
    const likeliestFirst = this.drops.toSorted((a, b) => b.probability - a.probability);
    for (const { after, probability } of likeliestFirst.slice(0, MAX_SUSPECTS)) {
      if (covered < 0.95) suspects.push({ step: this.candidates[after] ?? null, probability });
      covered += probability;
    }
    return suspects;
  }
}

function likeliest(drops: Drop[]): Drop {
  return drops.reduce((best, drop) => (drop.probability > best.probability ? drop : best));
}

function summaryOf(tally: Tally): BlameStep {
  const { step, successes } = tally;
  const samples = samplesOf(tally);
  const chance = samples === 0 ? null : successes / samples;
  return { step, samples, successes, unknown: unknownOf(tally), chance, interval: wilsonInterval(successes, samples) };
}

// The rest is Bayesian change-point detection: after which step does the chance of success fall?

/** One place where the chance of success might fall. */
interface Drop {
  /** The index of the last step with the higher chance, or -1 if the chance was low from the start. */
  after: number;
  probability: number;
  /** The chance of success on each side, if the drop is here. */
  high: number;
  low: number;
}

/** The chance before the drop may be any of these. The prior holds those under a half to be less likely. */
const HIGHS = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98];
/** The fraction of that chance which is left after the drop. The prior favours small ones. */
const REMAINDERS = [
  { share: 0.02, weight: 8 },
  { share: 0.1, weight: 6 },
  { share: 0.2, weight: 3 },
  { share: 0.35, weight: 1 },
];

const PAIRS = HIGHS.flatMap((high) =>
  REMAINDERS.map(({ share, weight }) => ({
    high: rate(high),
    low: rate(high * share),
    logPrior: Math.log(weight * Math.min(high, 0.5) ** 2),
  })),
);

/** The posterior of a model in which the chance of success has one value up to some step, and a lower one after it. */
function dropsOf(tallies: readonly Counts[]): Drop[] {
  const before = { successes: 0, failures: 0 };
  const total = (field: keyof Counts) => sum(tallies.map((one) => one[field]));
  const rest = { successes: total("successes"), failures: total("failures") };
  const fits = [fitRates(before, rest)];
  for (const { successes, failures } of tallies) {
    before.successes += successes;
    before.failures += failures;
    rest.successes -= successes;
    rest.failures -= failures;
    fits.push(fitRates(before, rest));
  }
  const { shares } = normalised(fits.map(({ logEvidence }) => logEvidence));
  return fits.map(({ high, low }, index) => ({ after: index - 1, probability: shares[index] ?? 0, high, low }));
}

/**
 * For each step, how much one more rollout from it would say about where the drop is, as mutual information. The
 * largest is near the middle of what is still possible, which makes this a bisection that survives noise.
 */
function informationAt(drops: readonly Drop[]): number[] {
  let chance = sum(drops.map(({ probability, high }) => probability * high));
  let noise = sum(drops.map(({ probability, high }) => probability * entropy(high)));
  // Each step along puts one more possible drop behind it.
  return drops.slice(0, -1).map(({ probability, high, low }) => {
    chance += probability * (low - high);
    noise += probability * (entropy(low) - entropy(high));
    return entropy(chance) - noise;
  });
}

function fitRates(before: Counts, rest: Counts): { logEvidence: number; high: number; low: number } {
  const { shares, logTotal } = normalised(
    PAIRS.map(({ high, low, logPrior }) => logPrior + logLikelihood(before, high) + logLikelihood(rest, low)),
  );
  const mean = (side: "high" | "low") => sum(PAIRS.map((pair, index) => pair[side].chance * (shares[index] ?? 0)));
  return { logEvidence: logTotal, high: mean("high"), low: mean("low") };
}

function rate(chance: number) {
  return { chance, logSuccess: Math.log(chance), logFailure: Math.log(1 - chance) };
}

function logLikelihood({ successes, failures }: Counts, { logSuccess, logFailure }: ReturnType<typeof rate>): number {
  return successes * logSuccess + failures * logFailure;
}

/** Scaled by the largest first, since the likelihood of many rollouts is too small for a float. */
function normalised(logs: number[]): { shares: number[]; logTotal: number } {
  const largest = logs.reduce((a, b) => Math.max(a, b));
  const weights = logs.map((log) => Math.exp(log - largest));
  const total = sum(weights);
  return { shares: weights.map((weight) => weight / total), logTotal: largest + Math.log(total) };
}

function entropy(chance: number): number {
  return -chance * Math.log2(chance) - (1 - chance) * Math.log2(1 - chance);
}
