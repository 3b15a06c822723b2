/** The request that leaves for an edited call: with a history that its target can take, and in the target's API. */
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { type Conversion, convertRequest } from "../../providers/conversion.js";
import { rewriteJson } from "../../providers/editing.js";
import { traitsOf } from "../../providers/models.js";
import { refuseServerHistory } from "../../providers/portable-history.js";
import { modelOf } from "../../providers/registry.js";
import { type Adjustment, type Note, noteIn } from "../../providers/settings.js";
import type { ApiRequest, Owner, WireApi } from "../../providers/wire-api.js";
import type { EditedCall } from "./edited-calls.js";
import type { ModelHistory } from "./model-history.js";

export interface Outgoing {
  api: WireApi;
  /** After a conversion, its `url` is only the API's own path. */
  request: ApiRequest;
  convertResponse?: Conversion["convertResponse"];
  /** All that differs from the agent's request besides the edit. */
  adjustments: Adjustment[];
}

/** A dry run shows this, and a fork sends it. Throws for a request that cannot be sent faithfully. */
export function outgoingRequest(
  from: WireApi,
  edited: EditedCall,
  history: ModelHistory,
  redactor: Redactor,
): Outgoing {
  const { made, api = from, overrides } = edited;
  const adjustments = [...(edited.call.adjustments ?? [])];
  if (made.method !== "POST") return { api, request: edited.request, adjustments };

  const note = noteIn(adjustments);
  const whole = withServerHistory(from, edited, history, note);
  const { request, convertResponse } =
    api === from ? { request: whole, convertResponse: undefined } : convertRequest(from, api, whole, overrides, note);
  const traits = traitsOf(modelOf(api, request));
  if (!api.repairHistory || !(traits.reasoning || traits.signsCalls))
    return { api, request, convertResponse, adjustments };

  let unchanged: Set<string> | undefined;
  const isStale = (signature: string) => {
    if (traits.reasoning !== "bound") return false;
    unchanged ??= history.unchangedReasoning(api, request, made, redactor);
    return !unchanged.has(signature);
  };
  const body = rewriteJson(request.body, (json) => api.repairHistory?.(json, { traits, isStale }, note));
  return { api, request: { ...request, body }, convertResponse, adjustments };
}

/** Writes out what the request only refers to, where its target does not have that or must not be led to it. */
function withServerHistory(from: WireApi, edited: EditedCall, history: ModelHistory, note: Note): ApiRequest {
  const { call, request, api = from, isElsewhere } = edited;
  const server = history.onServer(from);
  if (!server) return request;
  const isThere = (owner: Owner) => api === from && (owner === undefined ? !isElsewhere : owner === call.model?.vendor);
  const whole = server.withItems(server.withTurns(request, isThere, note), isThere, note);
  const asked = from.parseRequest(whole);
  if (asked.conversationId || !isThere(server.ownerOf(asked.previousResponseId))) refuseServerHistory(asked);
  return whole;
}
