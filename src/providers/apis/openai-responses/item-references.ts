import { asLabel, asObject } from "../../../base/json.js";
import type { Message, Part } from "../../messages.js";

/** Replaces each `item_reference` in `messages` with the parts of `earlierAnswers` that it names, where they are there. */
export function resolveItemReferences(messages: readonly Message[], earlierAnswers: readonly Message[]): Message[] {
  const partsById = new Map<string | undefined, Part[]>();
  for (const { parts } of earlierAnswers) {
    // A polled response shows an item more than once, and the last showing is the whole one.
    for (const id of new Set(parts.map(itemIdOf))) {
      if (id !== undefined)
        partsById.set(
          id,
          parts.filter((part) => itemIdOf(part) === id),
        );
    }
  }
  const resolve = (part: Part): Part[] => (isReference(part) ? partsById.get(itemIdOf(part)) : undefined) ?? [part];
  return messages.map((message) => ({ ...message, parts: message.parts.flatMap(resolve) }));
}

function isReference(part: Part): boolean {
  return part.type === "other" && part.name === "item_reference";
}

function itemIdOf(part: Part): string | undefined {
  if (part.type === "reasoning") return part.id;
  return part.wire?.itemId ?? (part.type === "other" ? asLabel(asObject(part.value).id) : undefined);
}
