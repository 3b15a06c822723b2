import { asLabel, asNumber, asString, definedFields, isObject, type JsonObject } from "../base/json.js";
import type { ModelResponse } from "./provider.js";

/** The error in a body or an event. Mistral, gateways and the Responses `error` event do not nest it under `error`. */
export function errorOf(body: JsonObject): ModelResponse["error"] {
  if (typeof body.error === "string" && body.error !== "") return { message: body.error };
  const error = isObject(body.error) ? body.error : body;
  const message = asString(error.message) ?? asString(error.detail);
  if (message === undefined && error === body && body.object !== "error") return undefined;
  const type = error.type === "error" ? undefined : asLabel(error.type);
  return definedFields({
    type: type ?? asLabel(error.code) ?? asNumber(error.code)?.toString(),
    message: message ?? JSON.stringify(error),
  });
}
