import { messageOf } from "../../exporters/errors.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import { encodeValue } from "../session/values/encode.js";
import type { Serializer } from "../session/values/serializer.js";
import type { CallResult } from "./call.js";

export function storedError(
  error: unknown,
  redactor: Redactor,
  serializers?: readonly Serializer[],
): CallResult["error"] {
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : "";
  return {
    json: redactor.text(encodeValue(error, serializers).json),
    type: redactor.text(error instanceof Error ? String(error.name) : "Error"),
    message: redactor.text(messageOf(error) + cause),
  };
}
