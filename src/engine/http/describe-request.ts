import { bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { identifyCall } from "../../providers/registry.js";
import type { WireApi } from "../../providers/wire-api.js";
import type { Call } from "../call.js";
import type { WireRequest } from "./wire.js";

/** An HTTP request as a call: redacted, and a model call if one of `apis` knows it. */
export function describeRequest(request: WireRequest, redactor: Redactor, apis: readonly WireApi[]): Call {
  const body = redactor.body(bodyOf(request.body ?? ""));
  const http = { method: request.method, url: redactor.url(request.url), headers: redactor.headers(request.headers) };
  // A secret variable can hold a host, and a placeholder in its place may leave no URL to parse.
  const url = new URL(URL.canParse(http.url) ? http.url : "http://redacted");
  const identified = identifyCall(http.method, url, body.encoding === "utf8" ? body.data : "", apis);
  if (!identified) return { kind: "http", name: `${http.method} ${url.host}${url.pathname}`, http, body };

  const { api, vendor, model, path } = identified;
  return {
    kind: api.kind,
    name: model ?? `${http.method} ${path}`,
    http,
    model: { api, vendor, requested: model },
    body,
  };
}
