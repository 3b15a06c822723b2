/** Packs the views of rows for a report's page, so that a history which is resent is written once. */
import { isDeepStrictEqual } from "node:util";
import { Attr } from "../../../exporters/attributes.js";
import { type DeltaValue, deltaOf, type StoredValue } from "../../../exporters/format/delta-values.js";
import { RecentValues } from "../../../exporters/format/recent-values.js";
import { dropOldestPast } from "../../base/groups.js";
import type { Group } from "../../inspect/groups.js";
import { LOOK_BACK, rowView } from "../../inspect/page/step-view.js";
import type { Message } from "../../providers/messages.js";
import { type MessageRange, sharedRange, stepAbridger } from "../../session/abridged-steps.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";

/** A view in JSON, without its request's body and messages. Numbers are indexes of texts, but for `base`, which is a row's. */
export interface PackedRow {
  view: number;
  body?: number;
  /** Those in `range` are the same as in that row, and `own` are all the others. */
  messages?: { base: number; range: MessageRange; own: number[] };
}

/** A `DeltaValue` whose base is the index of an earlier text. */
type PackedDelta = Omit<DeltaValue, "base"> & { base: number };

/** The texts of a whole report, each once: whole, or as a delta on an earlier one, as sessions are stored. */
export class Texts {
  readonly packed: (string | PackedDelta)[] = [];
  private readonly indexes = new Map<StoredValue, number>();
  private readonly recent = new Map<string, RecentValues<number>>();

  /** A base is looked for among the last texts of the same `sort`. */
  add(text: string, sort: string): number {
    const known = this.indexes.get(text);
    if (known !== undefined) return known;
    const recent = this.recent.get(sort) ?? new RecentValues();
    const delta = recent.bestDelta(text);
    this.recent.set(sort, recent);
    recent.add(text, this.packed.length, delta);
    this.indexes.set(text, this.packed.length);
    return this.packed.push(delta ? { ...delta, length: text.length } : text) - 1;
  }

  /** It keeps the delta that the session has, where it can, and so never expands the body. */
  addRequestBody({ span, payload }: Step): number {
    const delta = deltaOf(span, Attr.requestBody);
    const base = delta?.base === undefined ? undefined : this.indexes.get(delta.base);
    const index =
      delta && base !== undefined
        ? this.packed.push({ base, ops: delta.ops, length: delta.length }) - 1
        : this.add(payload?.requestBody().data ?? "", "body");
    if (delta) this.indexes.set(delta, index);
    return index;
  }
}

/** The steps come first in `items`, so that a step's number is that of its row. */
export async function packRows(items: (Step | Group)[], session: Session, texts: Texts): Promise<PackedRow[]> {
  const abridge = stepAbridger({ keepsHistory: true });
  const calls = new Map<Step | undefined, Step>();
  const read = (step: Step) => {
    if (step.kind !== "model") return step;
    if (!calls.has(step)) dropOldestPast(LOOK_BACK + 1, calls.set(step, abridge(step)));
    return calls.get(step) as Step;
  };
  const rows: PackedRow[] = [];
  for (const item of items) {
    const { step, group } = await rowView(item, session, read);
    if (!step || step.hasHoles) {
      rows.push({ view: texts.add(JSON.stringify({ step, group }), item.kind) });
      continue;
    }
    const { body: _, messages, ...request } = step.request;
    const base = step.since?.step ?? 0;
    const before = rows[base]?.messages && calls.get(session.steps[base])?.modelRequest()?.messages;
    const range = sharedRange(before ?? [], messages ?? [], isDeepStrictEqual);
    const add = (message: Message) => texts.add(JSON.stringify(message), message.role);
    rows.push({
      view: texts.add(JSON.stringify({ step: { ...step, request } }), item.kind),
      body: texts.addRequestBody(item as Step),
      messages: messages && { base, range, own: messages.toSpliced(range[0], range[1] - range[0]).map(add) },
    });
  }
  return rows;
}
