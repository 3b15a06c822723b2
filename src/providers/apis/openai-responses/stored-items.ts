/** What the server keeps of responses and conversations, item by item and as they were written. */
import { asLabel, asObject, asObjects, type JsonObject, parseJson } from "../../../base/json.js";
import { rewriteJson } from "../../editing.js";
import { readJsonOrStream, SSE } from "../../framing.js";
import type { Note } from "../../settings.js";
import type { ApiRequest, Owner, ServerHistory } from "../../wire-api.js";
import { assembleResponse } from "./assemble.js";
import { historyIds, itemType } from "./parse.js";

const CONVERSATIONS = /\/conversations(?:\/([^/?]+)(\/items)?)?(?=[/?]|$)/;

export class StoredItems implements ServerHistory {
  private readonly items = new Map<unknown, JsonObject>();
  private readonly owners = new Map<unknown, Owner>();
  /** All the items up to the end of a response, or in a conversation. Undefined when some of them were never seen. */
  private readonly turns = new Map<unknown, JsonObject[] | undefined>();
  /** What each response was asked, since a background one is finished by a later GET. */
  private readonly asked = new Map<unknown, { before?: JsonObject[]; conversationId?: string }>();

  ownerOf(id: string | undefined): Owner {
    return this.owners.get(id);
  }

  remember(request: ApiRequest, bytes: Uint8Array, owner: string | null): void {
    const body = asObject(parseJson(request.body));
    const response = readJsonOrStream(bytes, SSE, assembleResponse);
    if (response.error) return;
    const [isConversation, conversation, hasItems] = CONVERSATIONS.exec(request.url) ?? [];
    if (isConversation) {
      if (request.method === "DELETE") this.turns.delete(conversation);
      if (request.method !== "POST" || (conversation && !hasItems)) return;
      const earlier = conversation ? this.turns.get(conversation) : [];
      this.turns.set(conversation ?? response.id, earlier && [...earlier, ...asObjects(body.items)]);
      return;
    }

    const { previousResponseId, conversationId } = historyIds(body);
    const earlier = (previousResponseId ?? conversationId) ? this.turns.get(previousResponseId ?? conversationId) : [];
    if (request.method === "POST")
      this.asked.set(response.id, { before: earlier && [...earlier, ...itemsOf(body.input)], conversationId });
    const { before, conversationId: within } = this.asked.get(response.id) ?? {};
    const output = asObjects(response.output);
    for (const id of [response.id, within]) if (id) this.turns.set(id, before && [...before, ...output]);
    for (const { id } of [response, ...output]) if (id) this.owners.set(id, owner);
    for (const item of output) this.items.set(item.id, item);
  }

  withItems(request: ApiRequest, isThere: (owner: Owner) => boolean, note?: Note): ApiRequest {
    const forReceiver = (item: JsonObject): JsonObject[] => {
      if (!asLabel(item.id) || isThere(this.owners.get(item.id))) return [item];
      const whole = itemType(item) === "item_reference" ? this.items.get(item.id) : item;
      if (!whole) return [item];
      if (whole !== item) note?.("input", "items that the provider does not have are written out");
      if (whole.type !== "reasoning") return [{ ...whole, id: undefined }];
      note?.("input", "earlier reasoning is left out, since this provider did not make it");
      return [];
    };
    return rewritten(request, (body) => {
      if (Array.isArray(body.input)) body.input = asObjects(body.input).flatMap(forReceiver);
    });
  }

  withTurns(request: ApiRequest, isThere: (owner: Owner) => boolean, note?: Note): ApiRequest {
    return rewritten(request, (body) => {
      const { previousResponseId, conversationId } = historyIds(body);
      const earlier = this.turns.get(conversationId ?? previousResponseId);
      if (!earlier || (!conversationId && isThere(this.owners.get(previousResponseId)))) return;
      const path = conversationId ? "conversation" : "previous_response_id";
      const why = conversationId ? "the stored one must not be read or changed" : "the provider does not have it";
      note?.(path, `its turns are written out in input, since ${why}`);
      body.input = [...earlier, ...itemsOf(body.input)];
      delete body[path];
    });
  }
}

function rewritten(request: ApiRequest, change: (body: JsonObject) => void): ApiRequest {
  return request.method === "POST" ? { ...request, body: rewriteJson(request.body, change) } : request;
}

function itemsOf(input: unknown): JsonObject[] {
  return typeof input === "string" ? [{ role: "user", content: input }] : asObjects(input);
}
