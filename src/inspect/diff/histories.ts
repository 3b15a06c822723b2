import type { Message } from "../../providers/messages.js";
import { stepAbridger } from "../../session/abridged-steps.js";
import type { Step } from "../../session/step.js";
import { align, differingFields, type Pair } from "./changes.js";
import { type Field, fieldsOf, sharedMessages } from "./fields.js";

/** How many conversations may be interleaved. */
const KEPT_ROWS = 8;

/** One step of an earlier row: its messages, and the index of the first that the other step did not have. */
type Side = { messages: Message[]; firstDiffering: number };

/** Compares the steps of two runs row by row. Where both resend what an earlier row compared, that is passed over. */
export class RowComparer {
  private readonly abridgers = [stepAbridger({ keepsHistory: true }), stepAbridger({ keepsHistory: true })] as const;
  private rows: Side[][] = [];

  /** `carries` says that what was passed over differs too. */
  compare([left, right]: Pair<Step>): { differing: Pair<Field>[]; carries: boolean } {
    const [a, b] = [left && this.abridgers[0](left), right && this.abridgers[1](right)];
    if (!a || !b) {
      return { differing: align(a ? ownFields(a) : [], b ? ownFields(b) : [], []), carries: false };
    }
    const histories = [a, b].flatMap((step) =>
      step.kind === "model" && !step.rebuilt ? [step.modelRequest()?.messages ?? []] : [],
    );
    if (histories.length < 2) return { differing: differingFields(a, b), carries: false };

    const resent = this.rows.map((row) => resentOf(row, histories)).reduce(longer, undefined) ?? [];
    const differing = differingFields(
      a,
      b,
      resent.map(({ range }) => range),
    );
    const firstOf = (side: number) =>
      differing.find((pair) => pair[side]?.keptAs === "input")?.[side]?.message ?? Infinity;
    const row = histories.map((messages, side) => ({
      messages,
      firstDiffering: Math.min(firstOf(side), resent[side]?.firstDiffering ?? Infinity),
    }));
    this.rows = [row, ...this.rows.slice(0, KEPT_ROWS - 1)];
    return { differing, carries: resent.some(({ firstDiffering }) => firstDiffering < Infinity) };
  }
}

/** What a step asks and gets, without what later calls send again. */
export function ownFields(step: Step): Field[] {
  const fields = fieldsOf(step, [0, step.kind === "model" ? answeredCount(step.modelRequest()?.messages ?? []) : 0]);
  return fields.filter(({ group }) => group !== "context");
}

function answeredCount(messages: Message[]): number {
  return messages.findLastIndex(({ role }) => role === "assistant") + 1;
}

type Resent = ReturnType<typeof resentOf>;

/** The part of an earlier row that each history resends. Nothing unless the two parts end where that row paired them. */
function resentOf(row: Side[], histories: Message[][]) {
  const sides = row.map(({ messages, firstDiffering }, side) => {
    const history = histories[side] ?? [];
    const range = sharedMessages(messages, history);
    const [from, to] = range;
    const isContext = to <= answeredCount(history);
    const first = firstDiffering < to ? firstDiffering : Infinity;
    return { range, length: to - from, dropped: isContext ? messages.length - to : Number.NaN, firstDiffering: first };
  });
  const [a, b] = sides;
  const isEqual = sides.every(({ firstDiffering }) => firstDiffering === Infinity);
  return a && b && a.dropped === b.dropped && (!isEqual || a.length === b.length) ? sides : undefined;
}

function longer(best: Resent, other: Resent): Resent {
  return (other?.[0]?.length ?? 0) > (best?.[0]?.length ?? 0) ? other : best;
}
