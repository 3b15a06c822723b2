/** A group as a row of a timeline, whole, and as text to search. */

import { RewindError } from "../base/errors.js";
import { asObject } from "../base/json.js";
import { counted } from "../base/quantities.js";
import { isListWith } from "../conventions/attribute-values.js";
import { fieldsOf as langChainFields } from "../conventions/content/langchain.js";
import { readMessages } from "../conventions/content/messages.js";
import { type GroupContent, type GroupKind, groupContentOf } from "../conventions/span-groups.js";
import { textOf } from "../providers/messages.js";
import type { Session } from "../session/session.js";
import { type Group, givesResult, isGroup } from "./groups.js";
import { asText, previewText } from "./preview.js";
import type { NamedRow } from "./row-id.js";
import { rowIdOf, runTree } from "./run-tree.js";

export interface TimelineGroup {
  id: string;
  kind: GroupKind;
  name: string;
  /** The nearest group around it, and the step of the tool inside which it ran. */
  group: string | null;
  within: number | null;
  startedAt: string;
  durationMs: number;
  error: string | null;
  /** Whether the error is counted here. It is not when it is that of a step, or came from a group inside. */
  ownError: boolean;
  /** Whether it is a wrapper that a timeline leaves out unless asked. */
  folded: boolean;
  /** Null for a group inside another, unless it is a retriever or the like. */
  inputPreview: string | null;
  preview: string | null;
}

export interface GroupDetail extends TimelineGroup, GroupContent {
  session: string;
  /** The steps and groups directly inside it. */
  inside: NamedRow[];
}

export function timelineGroup(group: Group): TimelineGroup {
  const { id, kind, name, outer, within, startMs, durationMs, failure, hasOwnError, isFolded } = group;
  const { input, output, documents = [] } = mainContentOf(group) ?? {};
  const found = documents.map((document) => document.content ?? document.id).join(" | ");
  return {
    id,
    kind,
    name,
    group: outer?.id ?? null,
    within: within?.step ?? null,
    startedAt: new Date(startMs).toJSON(),
    durationMs: Math.round(durationMs * 10) / 10,
    error: failure?.text ?? null,
    ownError: hasOwnError,
    folded: isFolded,
    inputPreview: previewOf(input),
    preview: previewOf(documents.length > 0 ? `${counted(documents.length, "document")}: ${found}` : output),
  };
}

/** `selector` is how the user names this session, for the advice in errors. */
export function groupDetail(session: Session, id: string, selector = session.id): GroupDetail {
  const { groups, byId, children } = runTree(session);
  const group = byId.get(id);
  if (!group || !isGroup(group)) {
    const range = groups.length === 0 ? "it has none" : `its last is g${groups.length - 1}`;
    throw new RewindError("STEP_NOT_FOUND", `Session "${session.id}" has no group ${id}: ${range}.`, {
      next: { operation: "inspect", input: { session: selector } },
    });
  }
  const inside = (children.get(group) ?? []).map(({ item }) => ({
    id: rowIdOf(item),
    kind: item.kind,
    name: item.name,
  }));
  return { session: session.id, ...timelineGroup(group), ...groupContentOf(group.span), inside };
}

export function searchableText(group: Group): string {
  const { input, output, documents } = mainContentOf(group) ?? {};
  return textIn([group.failure, group.name, input, documents, output]);
}

/** Not as JSON, whose escapes would hide a quote or a line break from a search. */
function textIn(value: unknown): string {
  return typeof value === "object" && value !== null
    ? Object.values(value).map(textIn).join("\n")
    : String(value ?? "");
}

/** Inner agents and chains only pass the run's state along, so their content would repeat what the steps hold. */
function mainContentOf(group: Group): GroupContent | undefined {
  return givesResult(group) || !(group.isInner || group.isFolded) ? groupContentOf(group.span) : undefined;
}

/** A conversation stands for the text of its last message, and an object with one field for that field. */
function previewOf(value: unknown): string | null {
  const fields = asObject(value);
  const [only, ...others] = Object.values(fields);
  const main = fields.messages ?? fields.prompt ?? (others.length === 0 ? only : undefined) ?? value;
  const last = isListWith(main, "role", "content", "kwargs", "data") ? main.at(-1) : undefined;
  const said = readMessages([last && langChainFields(last)])
    .map(textOf)
    .join(" ");
  return previewText(said || asText((typeof main === "string" ? main : value) ?? "")) || null;
}
