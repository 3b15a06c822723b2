import { bodyOf } from "../../../exporters/body.js";
import type { Message } from "../../providers/messages.js";
import { resolveItemReferences } from "../../providers/openai-responses/item-references.js";
import type { ModelRequest } from "../../providers/provider.js";
import { firstDifference, type JsonDifference, parseExactJson } from "../../session/json-difference.js";
import type { Step } from "../../session/step.js";
import { encodeValue } from "../../session/values/encode.js";
import type { Call } from "../call.js";
import { renderedPayload, valuePayload } from "../made-payload.js";
import type { Ignore } from "../matching/ignore.js";
import { plainValue } from "./comparable-prompt.js";
import { requestDifference } from "./request-difference.js";

/** Matches and answers steps that were read from third-party spans, which hold messages and no wire bytes. */
export class RebuiltSteps {
  /** What has been served, since a later request may only refer to it: by item id, or by response id. */
  private readonly answers: Message[] = [];
  private readonly histories = new Map<string | undefined, Message[]>();
  private readonly madeUpIds = new Set<string | undefined>();
  private readonly parsed = new WeakMap<Call, ModelRequest>();

  constructor(private readonly ignore: Ignore) {}

  difference(step: Step, call: Call): JsonDifference | undefined {
    const { rebuilt } = step;
    if (rebuilt?.tool) {
      if (rebuilt.tool.arguments === undefined) return undefined;
      const [expected, actual] = [rebuilt.tool.arguments, parseExactJson(call.body.data)].map(plainValue);
      return firstDifference(expected, actual, (difference) => this.ignore.tolerates(difference));
    }
    const kept = step.modelRequest();
    const live = this.requestOf(call);
    if (!rebuilt || !kept || !live) return undefined;
    const recorded = this.madeUpIds.has(live.previousResponseId) ? { ...kept, previousResponseId: undefined } : kept;
    const asSent = requestDifference(recorded, rebuilt.kept, live, this.ignore);
    if (!asSent || !live.previousResponseId) return asSent;
    // A framework's span may hold the whole history, where the wire has only what the server has not seen.
    return (
      requestDifference(recorded, rebuilt.kept, { ...live, messages: this.wholeHistory(live) }, this.ignore) && asSent
    );
  }

  /** The step with a payload made for this call: in the call's own API, streamed if it asks for that. */
  answer(step: Step, call: Call): Step {
    const tool = step.rebuilt?.tool;
    if (tool?.error !== undefined) {
      return {
        ...step,
        outcome: "error",
        payload: valuePayload(call, bodyOf(""), encodeValue(new Error(tool.error)).json),
      };
    }
    if (tool)
      return { ...step, outcome: "complete", payload: valuePayload(call, bodyOf(encodeValue(tool.result).json)) };

    const live = this.requestOf(call);
    const response = step.modelResponse();
    const rendered = live && response && call.model?.provider.renderResponse?.(response, live);
    if (!live || !rendered)
      return { ...step, problem: step.problem ?? "its spans hold no answer that this API can give" };

    // Read back, because rendering makes up the ids that the spans lack.
    const served = call.model?.provider.parseResponse(rendered.chunks.join(""));
    const messages = served?.messages.slice(0, 1) ?? [];
    if (served?.id !== response?.id) this.madeUpIds.add(served?.id);
    this.answers.push(...messages);
    this.histories.set(served?.id, [...this.wholeHistory(live).filter(({ role }) => role !== "system"), ...messages]);
    return { ...step, outcome: "complete", payload: renderedPayload(call, rendered) };
  }

  private wholeHistory({ messages, previousResponseId }: ModelRequest): Message[] {
    return [...(previousResponseId ? (this.histories.get(previousResponseId) ?? []) : []), ...messages];
  }

  private requestOf(call: Call): ModelRequest | undefined {
    if (!call.model) return undefined;
    if (!this.parsed.has(call)) {
      const request = call.model.provider.parseRequest(call.body.data);
      const model = call.model.requested ?? request.model;
      this.parsed.set(call, { ...request, model, messages: resolveItemReferences(request.messages, this.answers) });
    }
    return this.parsed.get(call);
  }
}
