/** JSON Schema in the forms that vendors restrict it to. */
import { asObject, isObject, type JsonObject } from "../base/json.js";

const HOLDS_SCHEMAS = /^(items|prefixItems|additionalProperties|(any|one|all)Of|not)$/;
const NAMES_SCHEMAS = /^(properties|\$defs|definitions)$/;

/** Applies `change` to a schema and to each schema in it. Names of properties, examples and defaults are not schemas. */
function eachSchema(schema: unknown, change: (schema: JsonObject) => JsonObject): unknown {
  if (Array.isArray(schema)) return schema.map((one) => eachSchema(one, change));
  if (!isObject(schema)) return schema;
  const mapValues = (object: JsonObject, map: (value: unknown, key: string) => unknown) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
  return change(
    mapValues(schema, (value, key) => {
      if (NAMES_SCHEMAS.test(key) && isObject(value)) return mapValues(value, (one) => eachSchema(one, change));
      return HOLDS_SCHEMAS.test(key) ? eachSchema(value, change) : value;
    }),
  );
}

/** Gemini's own schemas are OpenAPI's, with types in upper case and counts as text. */
export function fromOpenApi(schema: unknown): unknown {
  return eachSchema(schema, ({ nullable, propertyOrdering: _, ...fields }) => {
    for (const key of Object.keys(fields)) if (/^(min|max)[A-Z]/.test(key)) fields[key] = Number(fields[key]);
    if (typeof fields.type !== "string") return fields;
    const type = fields.type.toLowerCase();
    return { ...fields, type: nullable ? [type, "null"] : type };
  });
}

const CLOSED_KEYWORD =
  /^(type|enum|const|title|description|properties|required|items|(any|all)Of|\$ref|\$defs|definitions)$/;
const CLOSED_FORMAT = /^(date-time|time|date|duration|email|hostname|uri|ipv[46]|uuid)$/;

/** Objects have no other properties, and a constraint that is not taken goes into the description for the model to read. */
export function closedSchema(schema: unknown): unknown {
  return eachSchema(schema, ({ $schema: _, additionalProperties: __, oneOf, ...fields }) => {
    if (oneOf) fields.anyOf ??= oneOf;
    const isTaken = ([key, value]: [string, unknown]) =>
      key === "format" ? CLOSED_FORMAT.test(String(value)) : CLOSED_KEYWORD.test(key);
    const closed = Object.fromEntries(Object.entries(fields).filter(isTaken));
    const others = Object.entries(fields).filter((entry) => !isTaken(entry));
    if (others.length > 0)
      closed.description = [closed.description, JSON.stringify(Object.fromEntries(others))].filter(Boolean).join("\n");
    return [closed.type].flat().includes("object") ? { ...closed, additionalProperties: false } : closed;
  });
}

function someSchema(schema: unknown, test: (schema: JsonObject) => boolean): boolean {
  let found = false;
  eachSchema(schema, (one) => {
    found ||= [one.type].flat().includes("object") && test(one);
    return one;
  });
  return found;
}

/** Whether the schema has an object whose keys are data, which closing it would leave empty. */
export function hasOpenMap(schema: unknown): boolean {
  return someSchema(schema, ({ properties, additionalProperties: more }) =>
    properties ? Object.keys(asObject(more)).length > 0 : more !== false,
  );
}

/** OpenAI holds a model only to a schema that has no such property. */
export function hasOptional(schema: unknown): boolean {
  return someSchema(schema, ({ properties, required }) =>
    Object.keys(asObject(properties)).some((name) => ![required].flat().includes(name)),
  );
}
