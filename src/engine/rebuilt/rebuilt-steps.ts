import { bodyOf } from "../../../exporters/body.js";
import { isObject } from "../../base/json.js";
import { firstDifference, type JsonDifference, parseExactJson } from "../../base/json-difference.js";
import { cannotRebuild, isForeign } from "../../conventions/content/unread.js";
import type { ModelRequest, ModelResponse } from "../../providers/provider.js";
import { type ApiRequest, bytesOf, type ServerHistory, type WireApi } from "../../providers/wire-api.js";
import { apiRequestOf } from "../../session/exact-step.js";
import type { Payload, Step } from "../../session/step.js";
import { encodeValue } from "../../session/values/encode.js";
import type { Call } from "../call.js";
import { renderedPayload, valuePayload } from "../made-payload.js";
import type { Ignore } from "../matching/ignore.js";
import { plainValue, requestDifference } from "./request-difference.js";

/** Matches and answers steps that were read from third-party spans, which hold messages and no wire bytes. */
export class RebuiltSteps {
  /** What a server that keeps history would remember of the answers that we served in its place. */
  private history: ServerHistory | undefined;
  private readonly parsed = new WeakMap<Call, ModelRequest>();

  constructor(private readonly ignore: Ignore) {}

  difference(step: Step, call: Call): JsonDifference | undefined {
    const { rebuilt } = step;
    if (rebuilt?.tool) {
      if (rebuilt.tool.arguments === undefined) return undefined;
      const [expected, actual] = [rebuilt.tool.arguments, parseExactJson(call.body.data)].map(plainValue);
      // A span may hold a lone argument without its name.
      const [lone, ...others] = isObject(actual) && !isObject(expected) ? Object.values(actual) : [actual];
      return firstDifference(expected, others.length === 0 ? plainValue(lone) : actual, (difference) =>
        this.ignore.tolerates(difference),
      );
    }
    const kept = step.modelRequest();
    const live = this.requestOf(call);
    if (!rebuilt || !kept || !live) return undefined;
    const isMadeUp = this.history?.ownerOf(live.previousResponseId) === null;
    const recorded = isMadeUp ? { ...kept, previousResponseId: undefined } : kept;
    const asSent = requestDifference(recorded, rebuilt.kept, live, this.ignore);
    if (!asSent || !live.previousResponseId) return asSent;
    // A framework's span may hold the whole history, where the wire has only what the server has not seen.
    const withTurns = this.history?.withTurns(apiRequestOf(call.http, call.body), () => false);
    if (!call.model || !withTurns) return asSent;
    const whole = { ...live, messages: this.read(call.model.api, withTurns).messages };
    return requestDifference(recorded, rebuilt.kept, whole, this.ignore) && asSent;
  }

  /** The step with a payload made for this call: in the call's own API, streamed if it asks for that. */
  answer(step: Step, call: Call): Step {
    const tool = step.rebuilt?.tool;
    if (tool?.error !== undefined) {
      const thrown = encodeValue(new Error(tool.error)).json;
      return { ...step, outcome: "error", payload: valuePayload(call, bodyOf(""), thrown) };
    }
    const completed = (payload: Payload): Step => ({ ...step, outcome: "complete", payload });
    if (tool) return completed(valuePayload(call, bodyOf(encodeValue(tool.result).json)));

    const api = call.model?.api;
    const live = this.requestOf(call);
    const response = step.modelResponse();
    if (!api?.renderResponse || !live || !response) {
      return { ...step, problem: step.problem ?? "its spans hold no answer that this API can give" };
    }
    const rendered = api.renderResponse(response, live);
    const bytes = bytesOf(rendered);
    const foreign = ({ messages }: ModelResponse) => messages.flatMap(({ parts }) => parts).filter(isForeign);
    const [first] = foreign(response);
    if (first && foreign(api.parseResponse(bytes)).length < foreign(response).length) {
      return { ...step, problem: step.problem ?? `${cannotRebuild(first)} in the ${api.id} API` };
    }
    if (api.keepsHistory) {
      // Read back, because rendering makes up the ids that the spans lack.
      const owner = api.parseResponse(bytes).id === response.id ? api.defaultVendor : null;
      this.history ??= api.keepsHistory.start();
      this.history.remember(apiRequestOf(call.http, call.body), bytes, owner);
    }
    return completed(renderedPayload(call, rendered));
  }

  private requestOf(call: Call): ModelRequest | undefined {
    if (!call.model) return undefined;
    if (!this.parsed.has(call)) {
      const request = this.read(call.model.api, apiRequestOf(call.http, call.body));
      const model = call.model.requested ?? request.model;
      this.parsed.set(call, { ...request, model });
    }
    return this.parsed.get(call);
  }

  /** With each reference to an item that we served replaced by that item. */
  private read(api: WireApi, request: ApiRequest): ModelRequest {
    return api.parseRequest((api.keepsHistory && this.history?.withItems(request, () => false)) || request);
  }
}
