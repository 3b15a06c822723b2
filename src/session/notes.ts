/** What a track saw besides its steps. Like the journal, notes travel on whichever span ends next. */
import { Attr } from "../../exporters/attributes.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { parseJson } from "../base/json.js";

/** Each is an attribute that holds a JSON list. Whoever writes a note redacts it. */
export type NoteKind = "files" | "variables" | "changes" | "output";

/** The notes on these spans, in order. They may come from a stranger, so the reader of each kind checks them. */
export function readNotes(spans: readonly StoredSpan[], kind: NoteKind): unknown[] {
  return spans.flatMap((span) => {
    const notes = parseJson(stringAttribute(span, Attr[kind]) ?? "[]");
    return Array.isArray(notes) ? notes : [];
  });
}
