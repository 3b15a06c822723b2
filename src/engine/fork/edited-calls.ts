import { bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import type { VendorName } from "../../providers/live-vendors.js";
import { peekModel } from "../../providers/peek-body.js";
import type { Call } from "../call.js";
import type { RequestEdits } from "./settings.js";
import { StandingEdit } from "./standing-edit.js";

/** Gets the provider's own request as parsed JSON, and returns the one to send. */
export type TransformRequest = (request: Record<string, unknown>) => object | undefined;

export interface EditedCall {
  /** What to record: redacted, with the request as the agent made it beside the one that is sent. */
  call: Call;
  /** What to send, secrets and all. */
  body: string;
  vendor?: VendorName;
}

/** The edits in force in one fork, oldest first. Each sees a request as the ones before it left it. */
export class EditedCalls {
  private readonly standing: { edit: StandingEdit; transform?: TransformRequest }[] = [];

  /** Applies the edits in force to a model call, and then `added`, which begin here. */
  apply(call: Call, redactor: Redactor, added: RequestEdits[] = [], transform?: TransformRequest): EditedCall {
    const raw = bodyOf(call.wire?.body ?? "").data;
    const provider = call.model?.provider;
    if (!provider || call.http?.method !== "POST" || this.standing.length + added.length === 0)
      return { call, body: raw };
    if (!provider.editRequest) {
      if (added.length === 0) return { call, body: raw };
      throw new RewindError("BAD_INPUT", `Requests to ${provider.api} cannot be edited.`, {
        next: "Give that provider an editRequest function.",
      });
    }

    let body = raw;
    let vendor: VendorName | undefined;
    const inForce = this.standing.length;
    for (let index = 0; index < inForce + added.length; index++) {
      const request = provider.parseRequest(body);
      const edits = added[index - inForce];
      if (edits)
        this.standing.push({
          edit: new StandingEdit(edits, request, call.site),
          transform: edits === added.at(-1) ? transform : undefined,
        });
      const standing = this.standing[index] as (typeof this.standing)[number];
      const { edit, holds } = standing.edit.editFor(request, call.site);
      body = provider.editRequest(body, edit);
      if (holds) vendor = standing.edit.edits.provider ?? vendor;
      if (holds && standing.transform) body = transformed(body, standing.transform);
    }

    const edits =
      added.length > 0 ? [...(call.edits ?? []), ...JSON.parse(redactor.text(JSON.stringify(added)))] : call.edits;
    const requested = peekModel(body) ?? call.model?.requested;
    const model = { provider, requested, vendor: vendor ?? call.model?.vendor ?? "" };
    const sent = body === raw ? {} : { body: redactor.body(bodyOf(body)), original: call.original ?? call.body };
    return { call: { ...call, ...sent, edits, model, name: requested ?? call.name }, body, vendor };
  }
}

function transformed(body: string, transform: TransformRequest): string {
  const request = JSON.parse(body);
  return JSON.stringify(transform(request) ?? request);
}
