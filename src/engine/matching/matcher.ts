import { sharedEnds } from "../../../exporters/format/delta.js";
import type { Provider } from "../../providers/provider.js";
import { providerFor } from "../../providers/registry.js";
import { firstDifference, type JsonDifference } from "../../session/json-difference.js";
import { describeCall, type Step } from "../../session/step.js";
import type { Call } from "../call.js";
import type { DriftDetail, ShownDifference } from "../drift.js";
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

  constructor(steps: Step[], providers?: readonly Provider[], ignore?: IgnoreRules) {
    this.ignore = new Ignore(ignore);
    const candidateOf = (step: Step) => {
      const http = step.payload?.http;
      return { step, target: this.targetOf({ ...step, http }, providerFor(http?.api ?? "", providers)) };
    };
    this.candidates = new Set(steps.map(candidateOf));
  }

  get unused(): Step[] {
    return [...this.candidates].map(({ step }) => step);
  }

  take(call: Call): Step | undefined {
    const target = this.targetOf(call, call.model?.provider);
    // Parsing is about a hundred times dearer than comparing bytes, so it waits for a miss.
    let found = this.find(target, (step) => sameBytes(step, call));
    if (!found) {
      const actual = comparable(call.body, call.http?.headers ?? []);
      found = this.find(target, (step) => !this.difference(step, actual));
    }
    if (found) this.candidates.delete(found);
    return found?.step;
  }

  /** Why `take` found nothing: the likeliest step, and how the call differs from it. Nothing when no step is left. */
  explainMiss(call: Call): DriftDetail | undefined {
    const target = this.targetOf(call, call.model?.provider);
    const due = [...this.candidates].slice(0, NEAREST_AMONG);
    const likeness = ({ step }: Candidate) => sharedEnds(step.payload?.requestBody().data ?? "", call.body.data) >> 5;
    const alike = due
      .filter((candidate) => candidate.target === target)
      .map((candidate) => ({ candidate, score: likeness(candidate) }));
    const nearest = alike.sort((a, b) => b.score - a.score)[0]?.candidate ?? due[0];
    if (!nearest) return undefined;

    const { step } = nearest;
    const expected = describeCall(step);
    if (step.problem) return { reason: "unservable", step: step.step, expected, problem: step.problem };
    const difference = this.shownDifference(nearest, call, target);
    return { reason: "mismatch", step: step.step, expected, actual: describeCall(call), difference };
  }

  private find(target: string, matches: (step: Step) => boolean): Candidate | undefined {
    for (const candidate of this.candidates) {
      if (candidate.target === target && matches(candidate.step)) return candidate;
    }
    return undefined;
  }

  private targetOf({ kind, name, http }: Addressed, provider?: Provider): string {
    return http ? this.ignore.mask(endpointOf(http.method, http.url, provider)) : `${kind} ${name}`;
  }

  private difference({ payload }: Step, actual: unknown): JsonDifference | undefined {
    const expected = payload && comparable(payload.requestBody(), payload.requestHeaders());
    return firstDifference(expected, actual, (difference) => this.ignore.tolerates(difference));
  }

  private shownDifference({ step, target }: Candidate, call: Call, actualTarget: string): ShownDifference | undefined {
    if (target === actualTarget) {
      const difference = this.difference(step, comparable(call.body, call.http?.headers ?? []));
      return difference && showDifference(difference);
    }
    const bothHttp = call.http && step.payload?.http;
    return bothHttp ? showDifference({ path: [], expected: target, actual: actualTarget }, "the URL") : undefined;
  }
}

function sameBytes({ payload }: Step, call: Call): boolean {
  if (payload?.requestLength !== call.body.data.length) return false;
  const { data, encoding } = payload.requestBody();
  return encoding === call.body.encoding && data === call.body.data;
}
