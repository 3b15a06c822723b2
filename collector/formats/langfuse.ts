import type { Attributes } from "../../exporters/span.js";
import {
  asLabel,
  asObject,
  asObjects,
  definedFields,
  type JsonObject,
  parseJson,
  withoutNulls,
} from "../../src/base/json.js";
import { BadOtlp } from "../decode/fields.js";
import { camelCase } from "../decode/json.js";
import { attributeText, type FileFormat, metadataAttributes, nanosOf, type SavedSpan } from "./format.js";

/** A trace with its observations, from "Download JSON" or from the API, or one row of the observations table. */
export const langfuse: FileFormat = {
  name: "Langfuse observations",
  claims(record) {
    const { observations, traceId, type, startTime } = fieldsOf(record);
    return Array.isArray(observations) || [traceId, type, startTime].every(asLabel);
  },
  spans(record) {
    const { observations = [record], trace = record } = record;
    if (Array.isArray(observations) && observations.some(asLabel)) {
      throw new BadOtlp("it lists Langfuse traces with only the ids of their observations; export the observations");
    }
    return asObjects(observations).map((observation) => spanOf(fieldsOf(observation), fieldsOf(asObject(trace))));
  },
};

/** Exports to blob storage, and the Python SDK, spell the fields in snake case. */
function fieldsOf(record: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [camelCase(key), value]));
}

function spanOf(observation: JsonObject, trace: JsonObject): SavedSpan {
  const { type, level, statusMessage, model, providedModelName, modelParameters, input, output } = observation;
  // Here Langfuse keeps the rest of a span that came by OTLP. Its attributes stay metadata: the content is gone from them.
  const { resourceAttributes, scope, ...metadata } = objectOf(observation.metadata);
  const { name, version } = objectOf(scope);
  return {
    traceId: observation.traceId,
    spanId: observation.id,
    parentSpanId: observation.parentObservationId,
    name: observation.name,
    start: nanosOf(observation.startTime),
    end: nanosOf(observation.endTime),
    error: level === "ERROR" ? (asLabel(statusMessage) ?? "") : undefined,
    attributes: {
      "session.id": asLabel(observation.sessionId ?? trace.sessionId),
      "user.id": asLabel(observation.userId ?? trace.userId),
      "langfuse.observation.type": asLabel(type)?.toLowerCase(),
      "langfuse.observation.level": level,
      "langfuse.observation.status_message": asLabel(statusMessage),
      "langfuse.observation.model.name": asLabel(model ?? providedModelName),
      "langfuse.observation.model.parameters": parametersOf(modelParameters),
      // A table's empty cell is "".
      "langfuse.observation.input": attributeText(input) || undefined,
      "langfuse.observation.output": attributeText(output) || undefined,
      "langfuse.observation.usage_details": usageOf(observation),
      ...metadataAttributes("langfuse.observation.metadata", metadata),
    },
    resource: objectOf(resourceAttributes) as Attributes,
    scope: definedFields({ name: asLabel(name) ?? "", version: asLabel(version) }),
  };
}

/** The server keeps a parameter as text unless it is a number, and adds null for those that it looked for. */
function parametersOf(stored: unknown): string {
  const restored = (value: unknown) =>
    /^([[{]|true$|false$)/.test(asLabel(value) ?? "") ? parseJson(String(value)) : null;
  const given = Object.entries(withoutNulls(objectOf(stored)));
  return JSON.stringify(Object.fromEntries(given.map(([key, value]) => [key, restored(value) ?? value])));
}

/** Before `usageDetails` there was `usage`, which is all zeros when unknown and may count characters or seconds. */
function usageOf({ usageDetails, usage, promptTokens, completionTokens }: JsonObject): string | undefined {
  const details = objectOf(usageDetails);
  if (Object.keys(details).length > 0) return JSON.stringify(details);
  const { input = promptTokens, output = completionTokens, unit } = asObject(usage);
  return (input || output) && (unit ?? "TOKENS") === "TOKENS" ? JSON.stringify({ input, output }) : undefined;
}

/** Some exports give an object as its JSON text. */
function objectOf(value: unknown): JsonObject {
  return asObject(typeof value === "string" ? parseJson(value) : value);
}
