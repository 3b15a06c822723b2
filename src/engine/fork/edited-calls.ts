import { bodyOf } from "../../../exporters/body.js";
import { decodedBody } from "../../../exporters/content-encoding.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import { editBlock } from "../../providers/block-editing.js";
import { unsupported } from "../../providers/conversion.js";
import { type Overrides, withSettings } from "../../providers/fitting.js";
import { apiToAsk, modelOf, vendorNamed } from "../../providers/registry.js";
import { noteIn } from "../../providers/settings.js";
import { spanNameOf, type Vendor } from "../../providers/vendor.js";
import type { ApiRequest, WireApi } from "../../providers/wire-api.js";
import { apiRequestOf, headerValue } from "../../session/exact-step.js";
import { describeCall } from "../../session/step.js";
import type { Call } from "../call.js";
import type { RequestEdits } from "./settings.js";
import { StandingEdit } from "./standing-edit.js";

/** Gets the provider's own request as parsed JSON, and returns the one to send. */
export type TransformRequest = (request: Record<string, unknown>) => object | undefined;

export interface EditedCall {
  /** What to record: redacted, with the request as the agent made it beside the one that is sent. */
  call: Call;
  /** The request as the agent made it, and with the edits, secrets and all. Both are in the agent's own API. */
  made: ApiRequest;
  request: ApiRequest;
  /** The vendor that an edit names, and whether that is another than the agent's. */
  vendor?: Vendor;
  isElsewhere?: boolean;
  /** The API in which it is to be sent. In another than the agent's, the overrides are still to be made. */
  api?: WireApi;
  overrides: Overrides[];
}

/** The edits in force in one fork, oldest first. Each sees a request as the ones before it left it. */
export class EditedCalls {
  private readonly standing: { edit: StandingEdit; transform?: TransformRequest }[] = [];

  beginTurn(): void {
    for (const { edit } of this.standing) edit.isLaterTurn = true;
  }

  /** Applies the edits in force to a model call, and then `added`, which begin here. Throws if its API cannot. */
  apply(call: Call, redactor: Redactor, added: RequestEdits[] = [], transform?: TransformRequest): EditedCall {
    const sent = bodyOf(call.wire?.body ?? "");
    const made = apiRequestOf(
      call.wire,
      decodedBody(sent, headerValue(call.wire?.headers ?? [], "content-encoding")) ?? sent,
    );
    const inForce = this.standing.length;
    const isEditable = call.model ? made.method === "POST" : added.length > 0;
    if (!isEditable || (inForce + added.length === 0 && !call.rebuilt))
      return { call, made, request: made, overrides: [] };
    const api = apiToEdit(call);

    let request = made;
    const applied: RequestEdits[] = [];
    for (let index = 0; index < inForce + added.length; index++) {
      const parsed = api.parseRequest(request);
      const edits = added[index - inForce];
      if (edits) {
        const edit = new StandingEdit(edits, parsed, call.site);
        this.standing.push({ edit, transform: edits === added.at(-1) ? transform : undefined });
      }
      const standing = this.standing[index] as (typeof this.standing)[number];
      const { edit, blocks, applies } = standing.edit.editFor(parsed, call.site);
      for (const block of blocks) request = editBlock(api, request, block);
      if (!applies && !edit.messages?.length) continue;
      if (!api.editRequest) throw unsupported(api, "editRequest", "The request cannot be edited");
      request = api.editRequest(request, edit);
      if (applies) applied.push(standing.edit.edits);
      if (applies && standing.transform) request = transformed(request, standing.transform);
    }

    const target = targeted(call, api, { made, request }, applied);
    const edited = target.call;
    request = target.request;
    if (added.length > 0) edited.edits = [...(call.edits ?? []), ...JSON.parse(redactor.text(JSON.stringify(added)))];
    if (request.url !== made.url && call.http) {
      const originalUrl = call.http.originalUrl ?? call.http.url;
      edited.http = { ...call.http, url: redactor.url(request.url), originalUrl };
    }
    if (request.url !== made.url || request.body !== made.body) {
      edited.original ??= call.body;
      edited.body = redactor.body(bodyOf(request.body));
    }
    return target;
  }
}

/** Finds the vendor, the model and the API that the edits lead to. If that API is the agent's, it fits the settings too. */
function targeted(
  call: Call,
  from: WireApi,
  given: Pick<EditedCall, "made" | "request">,
  applied: RequestEdits[],
): EditedCall {
  const vendor = vendorNamed(applied.findLast(({ provider }) => provider)?.provider);
  const vendorName = vendor ? spanNameOf(vendor) : (call.model?.vendor ?? "");
  const isElsewhere = vendorName !== call.model?.vendor;
  const requested = modelOf(from, given.request) ?? call.model?.requested;
  // The provider has taken the agent's own request. One that was written out from spans has never been sent as it stands.
  const isNew =
    isElsewhere ||
    call.rebuilt ||
    requested !== modelOf(from, given.made) ||
    applied.some(({ maxTokens }) => maxTokens);
  const overrides = applied.filter(({ set, unset }) => set ?? unset);

  const asked = vendor ?? call.authorizeAs ?? vendorNamed(vendorName);
  const overridden = () => withSettings(from, given.request, overrides, undefined, () => {});
  let api = from;
  if (vendor && !vendor.apis.includes(from)) api = apiToAsk(vendor, from, given.request);
  else if (isNew && asked?.apis.includes(from)) api = apiToAsk(asked, from, overridden());

  const adjustments = [...(call.adjustments ?? [])];
  const fitted = () => withSettings(from, given.request, overrides, isNew ? requested : undefined, noteIn(adjustments));
  const model = { api: from, requested, vendor: vendorName };
  return {
    call: { ...call, adjustments, model, name: requested ?? call.name },
    made: given.made,
    request: api === from ? fitted() : given.request,
    vendor,
    isElsewhere,
    api,
    overrides,
  };
}

/** A model call that the app reported itself has no API, so there is no request or response of it to rewrite. */
export function apiToEdit(call: Call): WireApi {
  if (call.model) return call.model.api;
  throw new RewindError("BAD_INPUT", `The call (${describeCall(call)}) is in no known API, so it cannot be edited.`);
}

function transformed(request: ApiRequest, transform: TransformRequest): ApiRequest {
  const body = JSON.parse(request.body);
  return { ...request, body: JSON.stringify(transform(body) ?? body) };
}
