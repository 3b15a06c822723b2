import { Attr } from "../../exporters/attributes.js";
import type { StoredSpan } from "../../exporters/span.js";
import { withoutWire } from "../providers/messages.js";
import type { ModelRequest, ModelResponse } from "../providers/provider.js";
import { GenAi } from "./gen-ai-attributes.js";

type Derived = Record<string, string | number | boolean | undefined>;

/** On our own spans these only repeat the bodies, for other backends' viewers. They are not stored. */
const DERIVED_KEYS = Object.keys({ ...modelContent(), ...toolContent("") });

export function modelContent(request?: ModelRequest, response?: ModelResponse): Derived {
  const listed = (items: unknown[] = []) => (items.length > 0 ? JSON.stringify(items) : undefined);
  return {
    [GenAi.stream]: request?.stream || undefined,
    [GenAi.maxTokens]: request?.maxTokens,
    [GenAi.temperature]: request?.temperature,
    [GenAi.previousResponseId]: request?.previousResponseId,
    [GenAi.outputType]: request?.jsonFormat && "json",
    // Backends such as Phoenix price cache writes only under their earlier name.
    "gen_ai.usage.cache_creation.input_tokens": response?.usage.cacheWriteTokens,
    [GenAi.inputMessages]: listed(request && withoutWire(request.messages)),
    [GenAi.outputMessages]: listed(response && withoutWire(response.messages)),
    [GenAi.toolDefinitions]: listed(
      request?.tools.map(({ builtIn, ...tool }) =>
        builtIn ? { type: tool.name, name: tool.name, ...builtIn } : { type: "function", ...tool },
      ),
    ),
  };
}

export function toolContent(argumentsJson: string, resultJson?: string): Derived {
  return { [GenAi.toolArguments]: argumentsJson || undefined, [GenAi.toolResult]: resultJson || undefined };
}

export function withoutDerived(span: StoredSpan): StoredSpan {
  if (span.attributes[Attr.kind] === undefined) return span;
  const kept = Object.entries(span.attributes).filter(([key]) => !DERIVED_KEYS.includes(key));
  return { ...span, attributes: Object.fromEntries(kept) };
}
