/** Keeps one rollout within its share of a budget: a call's input is estimated, and its output is limited to what is left. */
import { Attr } from "../../../exporters/attributes.js";
import { attributeLength } from "../../../exporters/format/delta-values.js";
import { RewindError } from "../../base/errors.js";
import { asObject, parseJson } from "../../base/json.js";
import { thinkingBudgetOf } from "../../providers/fitting.js";
import { traitsOf } from "../../providers/models.js";
import type { ModelResponse } from "../../providers/provider.js";
import type { Step } from "../../session/step.js";
import type { Outgoing } from "./outgoing.js";
import type { Allowance, Rates } from "./settings.js";

/** Text that no call has measured is counted at about twice what English takes. */
const CHARS_PER_TOKEN = 2;
/** How many more tokens another model may make of the same text. */
const OTHER_TOKENIZER = 1.35;
/** A higher limit than this could be more than a model of which nothing is known takes. */
const USUAL_OUTPUT_LIMIT = 8192;
const BY_COUNT: Rates = { input: 1, cached: 1, output: 1 };

export const BUDGET_LIMIT = { path: "max_tokens", change: "limited to what is left of the budget" };

type Measured = { model: string; chars: number; input: number };
type Tokens = { input: number; cached: number; output: number };
/** `answer` gives nothing while the call is under way, and null if the provider refused it. */
type Reservation = Measured & { output: number; answer(): ModelResponse | null | undefined; used?: Tokens };

export class Spending {
  private readonly calls: Reservation[] = [];
  private readonly measured: Measured[];

  constructor(
    private readonly allowance: Allowance,
    parentSteps: readonly Step[],
  ) {
    this.measured = parentSteps.flatMap(({ name: model, span, usage: { inputTokens: input } }) => {
      const chars = attributeLength(span, Attr.requestBody);
      return input && chars ? [{ model, chars, input }] : [];
    });
  }

  /** The request, with a lower token limit if it needs one. Throws LIMIT_EXCEEDED if it cannot be made to fit. */
  admit(outgoing: Outgoing, model: string, chars: number, answer: Reservation["answer"]): Outgoing {
    const { api, request } = outgoing;
    const { tokens, usd, rates, parallel } = this.allowance;
    const underWay = this.calls.filter((call) => !this.settle(call)).length;
    const input = this.estimate(model, chars);
    const outputWithin = (limit: number | undefined, ratesOf: (model: string) => Rates) => {
      if (limit === undefined) return Number.POSITIVE_INFINITY;
      const spent = this.calls.reduce(
        (sum, call) => sum + priceOf(call.used ?? { ...call, cached: 0 }, ratesOf(call.model)),
        0,
      );
      const left = (limit - spent) / Math.max(1, parallel - underWay) - input * ratesOf(model).input;
      return left < 0 ? 0 : Math.floor(left / ratesOf(model).output);
    };
    const room = Math.min(
      outputWithin(tokens, () => BY_COUNT),
      outputWithin(usd, (name) => rates[name] ?? (rates[""] as Rates)),
    );

    const wanted = api.parseRequest(request).maxTokens ?? traitsOf(model).maxOutputTokens ?? USUAL_OUTPUT_LIMIT;
    const isLimited = room < wanted;
    if (isLimited && (!api.editRequest || room <= thinkingBudgetOf(api.layout, asObject(parseJson(request.body)))))
      throw new RewindError("LIMIT_EXCEEDED", "The next model call could cost more than is left of the budget.");
    this.calls.push({ model, chars, input, output: Math.min(room, wanted), answer });
    if (!isLimited || !api.editRequest) return outgoing;
    const limited = api.editRequest(request, { maxTokens: room });
    return { ...outgoing, request: limited, adjustments: [...outgoing.adjustments, BUDGET_LIMIT] };
  }

  /** From the call that is nearest in size, and of the same model if there is one. */
  private estimate(model: string, chars: number): number {
    const distance = (one: Measured) => Math.abs(one.chars - chars) + (one.model === model ? 0 : chars);
    const [nearest] = this.measured.toSorted((a, b) => distance(a) - distance(b));
    if (!nearest) return Math.ceil(chars / CHARS_PER_TOKEN);
    const known = nearest.input * Math.min(1, chars / nearest.chars) * (nearest.model === model ? 1 : OTHER_TOKENIZER);
    return Math.ceil(known + Math.max(0, chars - nearest.chars) / CHARS_PER_TOKEN);
  }

  /** Returns whether the call has ended. Until then it counts as the most that it can cost. */
  private settle(call: Reservation): boolean {
    const answer = call.used ? undefined : call.answer();
    if (answer === null) call.used = { input: 0, cached: 0, output: 0 };
    if (answer) {
      const { inputTokens, outputTokens, cacheReadTokens: cached = 0 } = answer.usage;
      const output = outputTokens ?? JSON.stringify(answer.messages).length / CHARS_PER_TOKEN;
      call.used = { input: (inputTokens ?? call.input) - cached, cached, output };
      if (inputTokens) this.measured.unshift({ ...call, input: inputTokens });
    }
    return call.used !== undefined;
  }
}

function priceOf(tokens: Tokens, rates: Rates): number {
  return tokens.input * rates.input + tokens.cached * rates.cached + tokens.output * rates.output;
}
