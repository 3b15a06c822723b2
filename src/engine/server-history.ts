import { resolveItemReferences } from "../providers/apis/openai-responses/item-references.js";
import type { Message } from "../providers/messages.js";
import type { ModelRequest, ModelResponse } from "../providers/provider.js";

/** What a provider would remember of the answers that we gave in its place: a later request may only refer to them. */
export class ServerHistory {
  private readonly answers: Message[] = [];
  private readonly histories = new Map<string | undefined, Message[]>();
  private readonly madeUp = new Set<string | undefined>();

  /** `madeUp` is for an answer whose ids the real provider has never seen. */
  remember(request: ModelRequest, response: ModelResponse, madeUp: boolean): void {
    const answer = response.messages.slice(0, 1);
    this.histories.set(response.id, [
      ...this.whole(request).messages.filter(({ role }) => role !== "system"),
      ...answer,
    ]);
    this.answers.push(...answer);
    if (!madeUp) return;
    this.madeUp.add(response.id);
    for (const part of answer.flatMap(({ parts }) => parts)) this.madeUp.add(part.wire?.itemId);
  }

  isMadeUp(id: string | undefined): boolean {
    return id !== undefined && this.madeUp.has(id);
  }

  refersToMadeUp({ previousResponseId, messages }: ModelRequest): boolean {
    const references = messages
      .flatMap(({ parts }) => parts)
      .filter((part) => part.type === "other" && part.name === "item_reference");
    return (
      this.isMadeUp(previousResponseId) ||
      references.some((part) => [...this.madeUp].some((id) => id && JSON.stringify(part).includes(id)))
    );
  }

  resolved(request: ModelRequest): ModelRequest {
    return { ...request, messages: resolveItemReferences(request.messages, this.answers) };
  }

  /** The request with its earlier turns written out, if we know them. */
  whole(request: ModelRequest): ModelRequest {
    const resolved = this.resolved(request);
    const earlier = request.previousResponseId ? this.histories.get(request.previousResponseId) : undefined;
    if (!earlier) return resolved;
    const isSystem = ({ role }: Message) => role === "system";
    const messages = [
      ...resolved.messages.filter(isSystem),
      ...earlier,
      ...resolved.messages.filter((message) => !isSystem(message)),
    ];
    return { ...resolved, messages, previousResponseId: undefined };
  }
}
