import { type DiffPiece, wordDiff } from "../../base/word-diff.js";
import type { Step } from "../../session/step.js";
import { align, type Pair } from "./align.js";
import { type Field, fieldsOf } from "./fields.js";

/** One difference between two steps. A side that lacks the field is null. */
export interface Change {
  /** As in `model`, `system`, `user`, `tool result`, `answer`, `arguments` or `result`. */
  label: string;
  side: "request" | "response";
  /** The message's index in the second request, or in the first when only that has it. */
  message: number | null;
  before: string | null;
  after: string | null;
  pieces: DiffPiece[];
}

export function differingFields(a: Step, b: Step): Pair<Field>[] {
  const known = (step: Step, other: Step) => fieldsOf(step).filter((field) => !isUnknownTo(other, field));
  const pairs = align(known(a, b), known(b, a), [({ label, text }) => `${label}\n${text}`, ({ label }) => label]);
  return pairs.filter(([before, after]) => before?.text !== after?.text);
}

export function changeOf([before, after]: Pair<Field>): Change {
  const field = after ?? before;
  return {
    label: field?.label ?? "",
    side: field?.group === "output" ? "response" : "request",
    message: field?.message ?? null,
    before: before?.text ?? null,
    after: after?.text ?? null,
    pieces:
      before && after
        ? wordDiff(before.text, after.text)
        : [{ change: after ? "added" : "removed", text: field?.text ?? "" }],
  };
}

/** A field that third-party spans did not keep is unknown, and so is not reported as a difference. */
function isUnknownTo(step: Step, { keptAs, label }: Field): boolean {
  const { rebuilt } = step;
  if (!rebuilt) return false;
  if (label === "result") return rebuilt.tool?.hasResult === false;
  if (label === "arguments") return rebuilt.tool?.arguments === undefined;
  if (keptAs !== "settings") return keptAs !== undefined && !rebuilt.kept[keptAs];
  return !fieldsOf(step).some((field) => field.label === label);
}
