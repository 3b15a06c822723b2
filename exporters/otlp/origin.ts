/** Some backends, such as Phoenix, keep neither a span's resource nor its scope. What we need of them is in an attribute too. */
import { asLabel, asObject, definedFields, parseJson } from "../../src/base/json.js";
import { RunAttr } from "../attributes.js";
import type { Attributes, StoredSpan } from "../span.js";

const ORIGIN = "rewind.origin";

export function originAttribute({ resource, scope }: StoredSpan): Attributes {
  if (resource[RunAttr.id] === undefined) return {};
  const ours = Object.entries(resource).filter(([key]) => key.startsWith("rewind."));
  return { [ORIGIN]: JSON.stringify({ resource: Object.fromEntries(ours), scope }) };
}

export function withOriginRestored(span: StoredSpan): StoredSpan {
  if (!(ORIGIN in span.attributes)) return span;
  const { [ORIGIN]: text, ...attributes } = span.attributes;
  if (RunAttr.id in span.resource) return { ...span, attributes };
  const { resource, scope } = asObject(parseJson(String(text)));
  const { name, version } = asObject(scope);
  return {
    ...span,
    attributes,
    resource: { ...(asObject(resource) as Attributes), ...span.resource },
    scope: definedFields({ name: asLabel(name) ?? span.scope.name, version: asLabel(version) }),
  };
}
