import { sharedEnds } from "../../../exporters/format/delta.js";
import type { Provider } from "../../providers/provider.js";
import { providerFor } from "../../providers/registry.js";
import { describeCall, type Step } from "../../session/step.js";
import type { Call } from "../call.js";
import type { DriftDetail, ShownDifference } from "../drift.js";
import { bodyDifference, comparable } from "./body-difference.js";
import { endpointOf } from "./endpoint.js";
import { showDifference } from "./shown-difference.js";

/** How many of the steps that are due are weighed when naming the one that a drifted call was meant to be. */
const NEAREST_AMONG = 16;

interface Candidate {
  step: Step;
  /** The endpoint of an HTTP call; else its kind and name. */
  target: string;
}

/** The steps of a track that have not been served yet. Equal requests are served in the order they began, each once. */
export class Matcher {
  private readonly candidates: Set<Candidate>;

  constructor(steps: Step[], providers?: readonly Provider[]) {
    const candidateOf = (step: Step) => {
      const http = step.payload?.http;
      return { step, target: targetOf({ ...step, http }, providerFor(http?.api ?? "", providers)) };
    };
    this.candidates = new Set(steps.map(candidateOf));
  }

  get unused(): Step[] {
    return [...this.candidates].map(({ step }) => step);
  }

  take(call: Call): Step | undefined {
    const target = targetOf(call, call.model?.provider);
    // Parsing is about a hundred times dearer than comparing bytes, so it waits for a miss.
    let found = this.find(target, (step) => sameBytes(step, call));
    if (!found) {
      const actual = comparable(call.body, call.http?.headers ?? []);
      found = this.find(target, (step) => !bodyDifference(comparableOf(step), actual));
    }
    if (found) this.candidates.delete(found);
    return found?.step;
  }

  /** Why `take` found nothing: the likeliest step, and how the call differs from it. Nothing when no step is left. */
  explainMiss(call: Call): DriftDetail | undefined {
    const target = targetOf(call, call.model?.provider);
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
    return {
      reason: "mismatch",
      step: step.step,
      expected,
      actual: describeCall(call),
      difference: differenceOf(nearest, call, target),
    };
  }

  private find(target: string, matches: (step: Step) => boolean): Candidate | undefined {
    for (const candidate of this.candidates) {
      if (candidate.target === target && matches(candidate.step)) return candidate;
    }
    return undefined;
  }
}

function targetOf(
  call: Pick<Call, "kind" | "name"> & { http?: { method: string; url: string } },
  provider?: Provider,
): string {
  return call.http ? endpointOf(call.http.method, call.http.url, provider) : `${call.kind} ${call.name}`;
}

function sameBytes({ payload }: Step, call: Call): boolean {
  if (payload?.requestLength !== call.body.data.length) return false;
  const { data, encoding } = payload.requestBody();
  return encoding === call.body.encoding && data === call.body.data;
}

function comparableOf({ payload }: Step): unknown {
  return payload && comparable(payload.requestBody(), payload.requestHeaders());
}

function differenceOf({ step, target }: Candidate, call: Call, actualTarget: string): ShownDifference | undefined {
  if (target === actualTarget) {
    const difference = bodyDifference(comparableOf(step), comparable(call.body, call.http?.headers ?? []));
    return difference && showDifference(difference);
  }
  const bothHttp = call.http && step.payload?.http;
  return bothHttp ? showDifference({ path: [], expected: target, actual: actualTarget }, "the URL") : undefined;
}
