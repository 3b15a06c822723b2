import { bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import { unsupported } from "../../providers/conversion.js";
import { peekModel } from "../../providers/peek-body.js";
import { vendorNamed } from "../../providers/registry.js";
import type { Vendor } from "../../providers/vendor.js";
import type { ApiRequest, WireApi } from "../../providers/wire-api.js";
import { apiRequestOf } from "../../session/exact-step.js";
import { describeCall } from "../../session/step.js";
import type { Call } from "../call.js";
import type { RequestEdits } from "./settings.js";
import { StandingEdit } from "./standing-edit.js";

/** Gets the provider's own request as parsed JSON, and returns the one to send. */
export type TransformRequest = (request: Record<string, unknown>) => object | undefined;

export interface EditedCall {
  /** What to record: redacted, with the request as the agent made it beside the one that is sent. */
  call: Call;
  /** What to send, secrets and all. */
  request: ApiRequest;
  /** The vendor that an edit names. */
  vendor?: Vendor;
}

/** The edits in force in one fork, oldest first. Each sees a request as the ones before it left it. */
export class EditedCalls {
  private readonly standing: { edit: StandingEdit; transform?: TransformRequest }[] = [];

  beginTurn(): void {
    for (const { edit } of this.standing) edit.isLaterTurn = true;
  }

  /** Applies the edits in force to a model call, and then `added`, which begin here. Throws if its API cannot. */
  apply(call: Call, redactor: Redactor, added: RequestEdits[] = [], transform?: TransformRequest): EditedCall {
    const made = apiRequestOf(call.wire, bodyOf(call.wire?.body ?? ""));
    const inForce = this.standing.length;
    const isEditable = call.model ? made.method === "POST" : added.length > 0;
    if (!isEditable || inForce + added.length === 0) return { call, request: made };
    const api = apiToEdit(call);

    let request = made;
    let vendor: Vendor | undefined;
    for (let index = 0; index < inForce + added.length; index++) {
      const parsed = api.parseRequest(request);
      const edits = added[index - inForce];
      if (edits) {
        const edit = new StandingEdit(edits, parsed, call.site);
        this.standing.push({ edit, transform: edits === added.at(-1) ? transform : undefined });
      }
      const standing = this.standing[index] as (typeof this.standing)[number];
      const { edit, applies } = standing.edit.editFor(parsed, call.site);
      if (!applies && !edit.messages?.length) continue;
      if (!api.editRequest) throw unsupported(api, "editRequest", "The request cannot be edited");
      request = api.editRequest(request, edit);
      if (applies) vendor = vendorNamed(standing.edit.edits.provider) ?? vendor;
      if (applies && standing.transform) request = transformed(request, standing.transform);
    }

    const edits =
      added.length > 0 ? [...(call.edits ?? []), ...JSON.parse(redactor.text(JSON.stringify(added)))] : call.edits;
    const requested = modelOf(api, request) ?? call.model?.requested;
    const model = { api, requested, vendor: vendor?.name ?? call.model?.vendor ?? "" };
    const edited = { ...call, edits, model, name: requested ?? call.name };
    if (request.url !== made.url && call.http) {
      const originalUrl = call.http.originalUrl ?? call.http.url;
      edited.http = { ...call.http, url: redactor.url(request.url), originalUrl };
    }
    if (request.url !== made.url || request.body !== made.body) {
      edited.original ??= call.body;
      edited.body = redactor.body(bodyOf(request.body));
    }
    return { call: edited, request, vendor };
  }
}

/** A model call that the app reported itself has no API, so there is no request or response of it to rewrite. */
export function apiToEdit(call: Call): WireApi {
  if (call.model) return call.model.api;
  throw new RewindError("BAD_INPUT", `The call (${describeCall(call)}) is in no known API, so it cannot be edited.`);
}

function modelOf(api: WireApi, { method, url, body }: ApiRequest): string | undefined {
  return peekModel(body) ?? (URL.canParse(url) ? api.match(method, new URL(url))?.model : undefined);
}

function transformed(request: ApiRequest, transform: TransformRequest): ApiRequest {
  const body = JSON.parse(request.body);
  return { ...request, body: JSON.stringify(transform(body) ?? body) };
}
