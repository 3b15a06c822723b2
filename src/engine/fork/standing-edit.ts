import { RewindError } from "../../base/errors.js";
import { type BlockEdit, blockAt } from "../../providers/block-editing.js";
import { type Message, systemTextOf, withoutWire } from "../../providers/messages.js";
import type { MessageEdit, ModelRequest, RequestEdit } from "../../providers/provider.js";
import type { RequestEdits } from "./settings.js";

/** How much of two system prompts must agree for one to be the other with some state written into it. */
const SAME_OPENING = 40;

type AnchoredEdit = MessageEdit | ({ op: "set-block" } & BlockEdit);

/** Edits made at one call, and carried on to the later calls that they concern: the agent itself knows nothing of them. */
export class StandingEdit {
  /** Set once the server's turn in which the edits were made is over. */
  isLaterTurn = false;
  private readonly anchored: { edit: AnchoredEdit; index: number; message: Message }[];
  /** The fingerprint of the last message in the conversation's latest request. */
  private lastMessage: string;

  /** Throws BAD_INPUT for an index that `first` does not have. */
  constructor(
    readonly edits: RequestEdits,
    private readonly first: ModelRequest,
    private readonly site: string | undefined,
  ) {
    const { messages } = first;
    const anchor = (given: number, edit: (index: number) => AnchoredEdit) => {
      const index = given < 0 ? messages.length + given : given;
      const message = messages[index];
      if (message) return { edit: edit(index), index, message };
      const range = `0 to ${messages.length - 1}, or -${messages.length} to -1 from the end`;
      throw new RewindError("BAD_INPUT", `There is no message ${given}: the request's messages are ${range}.`);
    };
    const { setMessages = [], appendUser } = edits;
    this.anchored = [
      ...setMessages.map(({ index: given, block, text }) =>
        anchor(given, (index) =>
          block === undefined ? { op: "set", index, text } : { op: "set-block", index, block, text },
        ),
      ),
      ...(appendUser === undefined ? [] : [anchor(-1, (after) => ({ op: "insert-user", after, text: appendUser }))]),
    ];
    for (const { edit, message } of this.anchored) if (edit.op === "set-block") blockAt(message, edit);
    this.lastMessage = fingerprint(messages.at(-1));
  }

  /** What to change in `request`, and whether the settings apply to it. Call it once for each request, in order. */
  editFor(
    request: ModelRequest,
    site: string | undefined,
  ): { edit: RequestEdit; blocks: BlockEdit[]; applies: boolean } {
    const isFirst = sameMessages(request, this.first);
    const continues = isFirst || this.continuedBy(request);
    if (continues) this.lastMessage = fingerprint(request.messages.at(-1));
    const { system, model, maxTokens, scope } = this.edits;
    const isSameCall = isFirst && sameAgent(request, this.first);
    const applies =
      scope === "model" ? request.model === this.first.model : isSameCall || this.appliesTo(request, site, continues);
    const all = isSameCall || (continues && scope !== "call") ? this.messageEdits(request) : [];
    const messages = all.filter((edit) => edit.op !== "set-block");
    // The last come first, since an emptied block is taken out.
    const blocks = all.filter((edit) => edit.op === "set-block").sort((a, b) => b.block - a.block);
    return { edit: { ...(applies && { system, model, maxTokens }), messages }, blocks, applies };
  }

  private appliesTo(request: ModelRequest, site: string | undefined, continues: boolean): boolean {
    const { scope } = this.edits;
    if (scope === "call" || scope === "tail") return scope === "tail";
    if (site !== undefined && site === this.site) return true;
    if (scope === "agent" && sameAgent(request, this.first)) return true;
    // A session is one conversation, however much of its history a turn sends, and a prompt may be made for each turn.
    if (this.isLaterTurn && site === this.site && (sameAgent(request, this.first) || this.sharesHistory(request)))
      return true;
    // Calls that have no site can only be told apart by what they ask.
    const isRelated = scope === "site" ? site === undefined && this.site === undefined : continues;
    return isRelated && sameAgent(request, this.first);
  }

  /** Whether `request` has the edited call's model and tools, and holds its question with an answer after it. */
  private sharesHistory(request: ModelRequest): boolean {
    const question = fingerprint(this.first.messages.findLast(({ role }) => role === "user"));
    const holdsQuestion = request.messages.slice(0, -2).some((message) => fingerprint(message) === question);
    return holdsQuestion && request.model === this.first.model && sameTools(request, this.first);
  }

  /** A conversation goes on when its last message has been answered, or when the server keeps it for the same agent. */
  private continuedBy(request: ModelRequest): boolean {
    if (request.previousResponseId ?? request.conversationId) return sameAgent(request, this.first);
    const { messages } = request;
    const isKnown = (message: Message | undefined) => fingerprint(message) === this.lastMessage;
    const wasAnswered = messages.findLast((message, at) => messages[at + 1]?.role === "assistant" && isKnown(message));
    return wasAnswered !== undefined || (isKnown(messages.at(-1)) && sameAgent(request, this.first));
  }

  /** Each message is found again by its content, since a sliding window moves it. A server that keeps the history has the edit. */
  private messageEdits(request: ModelRequest): AnchoredEdit[] {
    if (request.previousResponseId !== this.first.previousResponseId) return [];
    return this.anchored.flatMap(({ edit, index: was, message }) => {
      const wanted = fingerprint(message);
      const isSystem = message.role === "system" && sameAgent(request, this.first);
      const isWanted = (other: Message, at: number) => at <= was && fingerprint(other) === wanted;
      const index = isSystem ? was : request.messages.findLastIndex(isWanted);
      if (index < 0) return [];
      return [edit.op === "insert-user" ? { ...edit, after: index } : { ...edit, index }];
    });
  }
}

/** Frameworks move cache marks and item ids about between turns, so only the meaning counts. */
function fingerprint(message: Message | undefined): string {
  return JSON.stringify(message ? withoutWire([message]) : null);
}

function sameMessages(a: ModelRequest, b: ModelRequest): boolean {
  if (a.previousResponseId !== b.previousResponseId || a.messages.length !== b.messages.length) return false;
  return a.messages.every((message, index) => fingerprint(message) === fingerprint(b.messages[index]));
}

/** A hand-off keeps the history and changes the instructions. A clock or a counter in them does not make another agent. */
function sameAgent(a: ModelRequest, b: ModelRequest): boolean {
  const [first = "", second = ""] = [a, b].map(({ messages }) => systemTextOf(messages).replace(/\d+/g, "0"));
  const sharedLine = first.includes("\n") && first.split("\n")[0] === second.split("\n")[0];
  const sharedOpening = first.length > SAME_OPENING && second.startsWith(first.slice(0, SAME_OPENING));
  return first === second || (sameTools(a, b) && (sharedLine || sharedOpening));
}

function sameTools(a: ModelRequest, b: ModelRequest): boolean {
  return String(a.tools.map(({ name }) => name)) === String(b.tools.map(({ name }) => name));
}
