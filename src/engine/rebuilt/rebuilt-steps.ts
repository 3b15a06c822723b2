import { bodyOf } from "../../../exporters/body.js";
import { firstDifference, type JsonDifference, parseExactJson } from "../../base/json-difference.js";
import type { ModelRequest } from "../../providers/provider.js";
import { bytesOf } from "../../providers/wire-api.js";
import { apiRequestOf } from "../../session/exact-step.js";
import type { Payload, Step } from "../../session/step.js";
import { encodeValue } from "../../session/values/encode.js";
import type { Call } from "../call.js";
import { renderedPayload, valuePayload } from "../made-payload.js";
import type { Ignore } from "../matching/ignore.js";
import { ServerHistory } from "../server-history.js";
import { plainValue, requestDifference } from "./request-difference.js";

/** Matches and answers steps that were read from third-party spans, which hold messages and no wire bytes. */
export class RebuiltSteps {
  private readonly history = new ServerHistory();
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
    const recorded = this.history.isMadeUp(live.previousResponseId) ? { ...kept, previousResponseId: undefined } : kept;
    const asSent = requestDifference(recorded, rebuilt.kept, live, this.ignore);
    if (!asSent || !live.previousResponseId) return asSent;
    // A framework's span may hold the whole history, where the wire has only what the server has not seen.
    const whole = { ...live, messages: this.history.whole(live).messages };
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
    // Read back, because rendering makes up the ids that the spans lack.
    const served = api.parseResponse(bytesOf(rendered));
    this.history.remember(live, served, served.id !== response.id);
    return completed(renderedPayload(call, rendered));
  }

  private requestOf(call: Call): ModelRequest | undefined {
    if (!call.model) return undefined;
    if (!this.parsed.has(call)) {
      const request = call.model.api.parseRequest(apiRequestOf(call.http, call.body));
      const model = call.model.requested ?? request.model;
      this.parsed.set(call, this.history.resolved({ ...request, model }));
    }
    return this.parsed.get(call);
  }
}
