import { groupBy } from "../base/groups.js";
import { asLabel, asObject } from "../base/json.js";
import type { Message, Part } from "../providers/messages.js";
import type { ModelRequest, ModelResponse } from "../providers/provider.js";

/**
 * What a provider that keeps history would remember of the answers that we served in its place. A later request may
 * only refer to them: to a whole response by its id, or to one item of it.
 */
export class ServerHistory {
  private readonly items = new Map<string | undefined, Part[]>();
  private readonly histories = new Map<string | undefined, Message[]>();
  private readonly madeUp = new Set<string | undefined>();

  /** `madeUp` is for an answer whose ids the real provider has never seen. */
  remember(request: ModelRequest, response: ModelResponse, madeUp: boolean): void {
    const answer = response.messages.slice(0, 1);
    const asked = this.whole(request).messages.filter((message) => !isSystem(message));
    this.histories.set(response.id, [...asked, ...answer]);
    // A polled response shows an item more than once, and the last showing is the whole one.
    const items = groupBy(answer[0]?.parts ?? [], itemIdOf);
    items.delete(undefined);
    for (const [id, parts] of items) this.items.set(id, parts);
    if (madeUp) for (const id of [response.id, ...items.keys()]) this.madeUp.add(id);
  }

  isMadeUp(id: string | undefined): boolean {
    return id !== undefined && this.madeUp.has(id);
  }

  refersToMadeUp({ previousResponseId, messages }: ModelRequest): boolean {
    const references = messages.flatMap(({ parts }) => parts.filter(isReference));
    return [previousResponseId, ...references.map(itemIdOf)].some((id) => this.isMadeUp(id));
  }

  /** The request with each reference to an item that we know replaced by that item. */
  resolved(request: ModelRequest): ModelRequest {
    const resolve = (part: Part) => (isReference(part) && this.items.get(itemIdOf(part))) || [part];
    const messages = request.messages.map((message) => ({ ...message, parts: message.parts.flatMap(resolve) }));
    return { ...request, messages };
  }

  /** The same, with its earlier turns put in too, if we know them. */
  whole(request: ModelRequest): ModelRequest {
    const resolved = this.resolved(request);
    const earlier = request.previousResponseId ? this.histories.get(request.previousResponseId) : undefined;
    if (!earlier) return resolved;
    const latest = resolved.messages.filter((message) => !isSystem(message));
    const messages = [...resolved.messages.filter(isSystem), ...earlier, ...latest];
    return { ...resolved, messages, previousResponseId: undefined };
  }
}

function isSystem({ role }: Message): boolean {
  return role === "system";
}

function isReference(part: Part): boolean {
  return part.type === "other" && part.name === "item_reference";
}

function itemIdOf(part: Part): string | undefined {
  if (part.type === "reasoning") return part.id;
  return part.wire?.itemId ?? (part.type === "other" ? asLabel(asObject(part.value).id) : undefined);
}
