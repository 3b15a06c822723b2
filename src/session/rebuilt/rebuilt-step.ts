import { definedFields } from "../../base/json.js";
import { cannotRebuild, isForeign } from "../../conventions/content/unread.js";
import { neutralVendor } from "../../conventions/spellings.js";
import type { Step } from "../step.js";
import type { Review } from "./repair.js";
import type { ModelSpanReport, SpanReport, ToolSpanReport } from "./span-report.js";

const USE_OURS = "add RewindInstrumentation, which keeps the call exactly";
const LOSES_CALLS = "its instrumentation loses tool calls";

/** The step is still unnumbered, and on no track. */
export function rebuiltStep(call: SpanReport, review?: Review): Step {
  const { span, startMs, endMs, failure } = call;
  return {
    step: -1,
    provenance: "live",
    outcome: failure === undefined ? "complete" : "error",
    failure,
    startMs,
    durationMs: Math.max(0, endMs - startMs),
    span,
    track: "",
    seq: 0,
    usage: {},
    modelRequest: () => undefined,
    modelResponse: () => undefined,
    ...(call.kind === "tool" ? toolFields(call) : modelFields(call, review)),
  };
}

type Fields = Partial<Step> & Pick<Step, "kind" | "name">;

function toolFields({ name, callId, arguments: given, result, failure, damage, convention }: ToolSpanReport): Fields {
  const tool = { callId, arguments: given, result, hasResult: result !== undefined, error: failure };
  const kept = { input: given !== undefined, system: false, tools: false };
  return { kind: "tool", name, problem: damage.problem, rebuilt: { convention: convention.name, kept, tool } };
}

function modelFields(call: ModelSpanReport, review: Review = { answers: call.answers, calls: "whole" }): Fields {
  const { kind, model, responseModel, responseId, usage, kept, failure, convention, request } = call;
  const problem = problemOf(call, review);
  const error = failure === undefined ? undefined : { message: failure };
  const messages = kind === "model" ? review.answers : [];
  const repaired = review.calls === "repaired" ? "its tool calls were taken from the next call's input" : undefined;
  const doubt = `${convention.name} drops tool calls from such answers, and no later call confirms that this one had none`;
  const caveat = review.calls === "unconfirmed" && !problem ? doubt : undefined;
  return {
    kind,
    name: model ?? responseModel ?? call.span.name,
    problem,
    vendor: neutralVendor(call.vendor),
    responseModel,
    usage,
    rebuilt: definedFields({ convention: convention.name, kept, repaired, caveat }),
    keptFields: request,
    modelRequest() {
      const { approximate, systemUnknown, body, parameters, asksJson, keepsTools, isCompletion, ...neutral } =
        request();
      const { messages = [], tools = [], stream = false, ...settings } = neutral;
      return definedFields({ ...settings, model, stream, messages, tools });
    },
    modelResponse: () => definedFields({ id: responseId, model: responseModel, messages, usage, error }),
  };
}

function problemOf(call: ModelSpanReport, { answers, calls }: Review): string | undefined {
  const { kind, failure, damage, kept, convention, span, verbatim } = call;
  if (kind === "embedding") return `embedding vectors cannot be rebuilt from spans; ${USE_OURS}`;
  if (failure !== undefined || answers.some(({ finish_reason }) => finish_reason === "error")) {
    return `the call failed, and its span does not hold the provider's response; ${USE_OURS}`;
  }
  if (damage.problem) return damage.problem;
  if (call.unread) return `${call.unread}; ${USE_OURS}`;
  const parts = answers.flatMap((answer) => answer.parts);
  const hasAnswer = verbatim ? answers.length > 0 : parts.some(({ type }) => type !== "reasoning");
  if (!kept.input && (!hasAnswer || calls === "lost")) {
    return `its span holds no ${hasAnswer ? "tool arguments" : "answer"}; ${convention.contentSetting(span)}`;
  }
  if (calls === "lost") return `${LOSES_CALLS}, and no later call's input restores them; ${USE_OURS}`;
  if (!hasAnswer && call.callsLost) return `${LOSES_CALLS}, and kept no other answer; ${USE_OURS}`;
  if (!hasAnswer) return `its span holds the input but no answer; ${convention.contentSetting(span)}, or ${USE_OURS}`;
  const foreign = verbatim ? undefined : call.answers.flatMap((answer) => answer.parts).find(isForeign);
  return foreign && `${cannotRebuild(foreign)}; ${USE_OURS}`;
}
