import { sharedEnds } from "../../../exporters/format/delta.js";
import type { Provider } from "../../providers/provider.js";
import { providerFor } from "../../providers/registry.js";
import { firstDifference, type JsonDifference } from "../../session/json-difference.js";
import { describeCall, type Step } from "../../session/step.js";
import type { Call } from "../call.js";
import type { DriftDetail } from "../drift.js";
import { RebuiltSteps } from "../rebuilt/rebuilt-steps.js";
import { comparable } from "./comparable.js";
import { endpointOf } from "./endpoint.js";
import { Ignore, type IgnoreRules } from "./ignore.js";
import { showDifference } from "./shown-difference.js";

/** How many of the steps that are due are weighed when naming the one that a drifted call was meant to be. */
const NEAREST_AMONG = 16;

interface Candidate {
  step: Step;
  /** The endpoint of an HTTP call; else its kind and name. */
  target: string;
}

type Addressed = Pick<Call, "kind" | "name"> & { http?: { method: string; url: string } };

/** The steps of a track that have not been served yet. Equal requests are served in the order they began, each once. */
export class Matcher {
  private readonly candidates: Set<Candidate>;
  private readonly ignore: Ignore;
  private readonly rebuilt: RebuiltSteps;
  private readonly comparables = new WeakMap<Call, unknown>();

  constructor(steps: Step[], providers?: readonly Provider[], ignore?: IgnoreRules) {
    this.ignore = new Ignore(ignore);
    this.rebuilt = new RebuiltSteps(this.ignore);
    const candidateOf = (step: Step) => {
      const http = step.payload?.http;
      // Third-party spans do not say which API a call used, so any call of that kind may be the one.
      if (step.rebuilt && !step.rebuilt.tool) return { step, target: step.kind };
      return { step, target: this.targetOf({ ...step, http }, providerFor(http?.api ?? "", providers)) };
    };
    this.candidates = new Set(steps.map(candidateOf));
  }

  get unused(): Step[] {
    return [...this.candidates].map(({ step }) => step);
  }

  /** The step that answers `call`, with a payload. */
  take(call: Call): Step | undefined {
    const fits = this.fitting(call);
    // Parsing is about a hundred times dearer than comparing bytes, so it waits for a miss.
    const found =
      this.find((candidate) => fits(candidate) && sameBytes(candidate.step, call)) ??
      this.find((candidate) => fits(candidate) && !this.difference(candidate.step, call));
    if (!found) return undefined;
    this.candidates.delete(found);
    return found.step.rebuilt ? this.rebuilt.answer(found.step, call) : found.step;
  }

  /** Takes steps out without serving them. */
  drop(matches: (step: Step) => boolean): void {
    for (const candidate of this.candidates) if (matches(candidate.step)) this.candidates.delete(candidate);
  }

  /** Why `take` found nothing: the likeliest step, and how the call differs from it. Nothing when no step is left. */
  explainMiss(call: Call): DriftDetail | undefined {
    const fits = this.fitting(call);
    // A tool that only third-party spans know may be one that replay never sees called.
    const due = [...this.candidates]
      .filter((candidate) => fits(candidate) || !candidate.step.rebuilt?.tool)
      .slice(0, NEAREST_AMONG);
    const likeness = ({ step }: Candidate) => sharedEnds(step.payload?.requestBody().data ?? "", call.body.data) >> 5;
    const alike = due.filter(fits).map((candidate) => ({ candidate, score: likeness(candidate) }));
    const nearest = alike.sort((a, b) => b.score - a.score)[0]?.candidate ?? due[0];
    if (!nearest) return undefined;

    const { step, target } = nearest;
    const expected = describeCall(step);
    if (step.problem) return { reason: "unservable", step: step.step, expected, problem: step.problem };
    const difference = fits(nearest) ? this.difference(step, call) : undefined;
    const moved = call.http &&
      step.payload?.http && { path: [], expected: target, actual: this.targetOf(call, call.model?.provider) };
    const shown = difference ? showDifference(difference) : moved && showDifference(moved, "the URL");
    return { reason: "mismatch", step: step.step, expected, actual: describeCall(call), difference: shown };
  }

  private find(matches: (candidate: Candidate) => boolean): Candidate | undefined {
    for (const candidate of this.candidates) if (matches(candidate)) return candidate;
    return undefined;
  }

  private fitting(call: Call): (candidate: Candidate) => boolean {
    const target = this.targetOf(call, call.model?.provider);
    const kind = call.model && call.http?.method === "POST" ? call.kind : undefined;
    return (candidate) => candidate.target === target || candidate.target === kind;
  }

  private targetOf({ kind, name, http }: Addressed, provider?: Provider): string {
    return http ? this.ignore.mask(endpointOf(http.method, http.url, provider)) : `${kind} ${name}`;
  }

  private difference(step: Step, call: Call): JsonDifference | undefined {
    const { payload } = step;
    if (!payload) return this.rebuilt.difference(step, call);
    if (!this.comparables.has(call)) this.comparables.set(call, comparable(call.body, call.http?.headers ?? []));
    const expected = comparable(payload.requestBody(), payload.requestHeaders());
    return firstDifference(expected, this.comparables.get(call), (difference) => this.ignore.tolerates(difference));
  }
}

function sameBytes({ payload }: Step, call: Call): boolean {
  if (payload?.requestLength !== call.body.data.length) return false;
  const { data, encoding } = payload.requestBody();
  return encoding === call.body.encoding && data === call.body.data;
}
