import { bodyOf } from "../../../exporters/body.js";
import type { Outcome, Returns } from "../../session/step.js";
import type { StepKind } from "../../session/step-kinds.js";
import { mapBinary } from "../../session/values/built-in.js";
import { encodeValue } from "../../session/values/encode.js";
import type { Serializer } from "../../session/values/serializer.js";
import type { Call, CallResult } from "../call.js";
import type { RunCore } from "../call-scope.js";
import { storedError } from "../stored-error.js";

/** A call to a function, as opposed to one over HTTP. */
export interface Invocation extends Pick<Call, "traits" | "mustBeLive" | "returns"> {
  kind: StepKind;
  name: string;
  /** What it is matched on. */
  input: unknown;
  /** Set when the call is itself an event in the recorded order, so that replay holds later events until it is made. */
  arrived?: boolean;
  /** What to store in place of a result. */
  stored?(value: unknown): unknown;
  /** What the call gives if it is to go nowhere, as a fork's new write does. Default: a stub. */
  empty?: { value: unknown; returns: Returns };
  serializers?: readonly Serializer[];
  /** Set when the input and the results are encoded values already, which pass as text. */
  isEncoded?: boolean;
  /** Abort it when the agent has given up on the call. */
  signal?: AbortSignal;
}

const LOSSES_SHOWN = 3;

/** What goes into one function call and what has come out of it, encoded at once, before the agent can change it. */
export class ValueLog {
  returns: Returns = "value";
  readonly serializers: readonly Serializer[];
  private readonly lines: string[] = [];

  constructor(
    private readonly invocation: Invocation,
    private readonly run: RunCore,
  ) {
    this.serializers = [...run.serializers, ...(invocation.serializers ?? [])];
  }

  call(): Call {
    const { kind, name, input, traits, mustBeLive, returns, empty } = this.invocation;
    const { redactor, player } = this.run;
    const body = redactor.body(bodyOf(this.encode(input, "arguments")));
    const nothing = player && empty && { json: this.emptyJson(empty), returns: empty.returns };
    return { kind, name: redactor.text(name), body, traits, mustBeLive, returns, empty: nothing };
  }

  add(value: unknown): void {
    const { stored } = this.invocation;
    if (this.run.recorder) this.lines.push(this.encode(stored ? stored(value) : value, "result"));
  }

  result(outcome: Outcome, error?: unknown): CallResult {
    const { redactor } = this.run;
    const { body } = redactor.response(bodyOf(this.lines.join("\n")), []);
    const stored = outcome === "error" ? storedError(error, redactor, this.serializers) : undefined;
    return { outcome, returns: this.returns, body, error: stored };
  }

  private emptyJson({ value, returns }: NonNullable<Invocation["empty"]>): string {
    return returns === "iterable" ? "" : encodeValue(value, this.serializers).json;
  }

  private encode(value: unknown, part: "arguments" | "result"): string {
    const { kind, name, isEncoded } = this.invocation;
    const { json, losses } = isEncoded ? { json: String(value), losses: [] } : encodeValue(value, this.serializers);
    const kept = losses.filter(({ what }) => part === "result" || what !== "the class AbortSignal");
    if (kept.length > 0 && this.run.recorder) {
      const shown = kept.slice(0, LOSSES_SHOWN).map(({ path, what }) => `${what} at ${path}`);
      const more = kept.length > LOSSES_SHOWN ? `, and ${kept.length - LOSSES_SHOWN} more` : "";
      const effect = part === "result" ? "Replay gives plain data in its place." : "Replay does not compare it.";
      this.run.warn(`The ${part} of ${kind} ${name} cannot be kept whole: ${shown.join(", ")}${more}. ${effect}`);
    }
    return mapBinary(json, (body) => this.run.redactor.body(body));
  }
}
