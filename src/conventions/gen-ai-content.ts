import { Attr } from "../../exporters/attributes.js";
import type { StoredSpan } from "../../exporters/span.js";
import { withoutWire } from "../providers/messages.js";
import type { ModelRequest, ModelResponse } from "../providers/provider.js";

const INPUT = "gen_ai.input.messages";
const OUTPUT = "gen_ai.output.messages";
const TOOLS = "gen_ai.tool.definitions";
const ARGUMENTS = "gen_ai.tool.call.arguments";
const RESULT = "gen_ai.tool.call.result";

/** On our own spans these only repeat the bodies, for other backends' viewers. They are not stored. */
const DERIVED_ATTRIBUTES: readonly string[] = [INPUT, OUTPUT, TOOLS, ARGUMENTS, RESULT];

export function modelContent(request?: ModelRequest, response?: ModelResponse): Record<string, string | undefined> {
  const listed = (items: unknown[] = []) => (items.length > 0 ? JSON.stringify(items) : undefined);
  return {
    [INPUT]: listed(request && withoutWire(request.messages)),
    [OUTPUT]: listed(response && withoutWire(response.messages)),
    [TOOLS]: listed(request?.tools.map((tool) => ({ type: "function", ...tool }))),
  };
}

export function toolContent(argumentsJson: string, resultJson?: string): Record<string, string | undefined> {
  return { [ARGUMENTS]: argumentsJson || undefined, [RESULT]: resultJson || undefined };
}

export function withoutDerived(span: StoredSpan): StoredSpan {
  if (span.attributes[Attr.kind] === undefined) return span;
  const kept = Object.entries(span.attributes).filter(([key]) => !DERIVED_ATTRIBUTES.includes(key));
  return { ...span, attributes: Object.fromEntries(kept) };
}
