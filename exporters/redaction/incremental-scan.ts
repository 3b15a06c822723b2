import { opLength } from "../format/delta.js";
import { type BestDelta, RecentValues } from "../format/recent-values.js";
import { type Edit, firstWhere, overlapping, type Range, shifted } from "./edits.js";
import type { Scanner, Shortcut } from "./scanner.js";

/** Below this a scan costs less than a diff. Above the other, a diff between unrelated bodies costs more than a scan. */
const MIN_LENGTH = 2048;
const MAX_LENGTH = 2 * 1024 * 1024;
const CHECKPOINT_SPACING = 256;

/** A place just after a comma, with the number of brackets open there. */
type Checkpoint = { offset: number; open: number };
type Scan = { edits: Edit[]; checkpoints: Checkpoint[] };
/** A range of the new text that equals the base's text `shift` characters earlier. */
type Copy = Range & { shift: number };

/**
 * Scans a resent history in time that follows its new text. Between two checkpoints the scanner reads nothing outside
 * them, so where it reaches an earlier body's checkpoint in the same state and the same text follows, that body's edits
 * are exactly the ones it would find. The overlap with old text is thus the whole of each JSON string that changed,
 * which no secret and no pattern can outgrow.
 */
export class IncrementalScan {
  private readonly recent = new RecentValues<Scan>();

  constructor(private readonly scanner: Scanner) {}

  find(text: string): Edit[] {
    if (text.length < MIN_LENGTH || text.length > MAX_LENGTH) return this.scanner.find(text);
    const delta = this.recent.bestDelta(text);
    const checkpoints: Checkpoint[] = [];
    const edits = this.scanner.find(text, 0, shortcutThrough(delta, checkpoints));
    if (checkpoints.length > 1) this.recent.add(text, { edits, checkpoints }, delta);
    return edits;
  }

  holds(text: string): boolean {
    return this.recent.values.some((value) => value.includes(text));
  }
}

/** Also fills in `checkpoints`, for the body that comes next. */
function shortcutThrough(delta: BestDelta<Scan> | undefined, checkpoints: Checkpoint[]): Shortcut {
  const copies = delta ? copiesOf(delta) : [];
  return (offset, open, edits) => {
    if (offset - (checkpoints.at(-1)?.offset ?? -Infinity) >= CHECKPOINT_SPACING) checkpoints.push({ offset, open });
    const copy = copies[firstWhere(copies, ({ end }) => end > offset)];
    if (!delta || !copy || copy.start > offset) return undefined;

    const known = delta.base.checkpoints;
    const first = firstWhere(known, (point) => point.offset + copy.shift >= offset);
    if (known[first]?.offset !== offset - copy.shift || known[first]?.open !== open) return undefined;
    const after = firstWhere(known, (point) => point.offset + copy.shift > copy.end);
    const passed = known.slice(first + 1, after);
    const last = passed.at(-1);
    if (!last) return undefined;

    const reused = overlapping(delta.base.edits, { start: offset - copy.shift, end: last.offset });
    for (const edit of reused) edits.push(shifted(edit, copy.shift));
    for (const point of passed) checkpoints.push({ offset: point.offset + copy.shift, open: point.open });
    return checkpoints.at(-1);
  };
}

function copiesOf({ ops }: BestDelta<Scan>): Copy[] {
  const copies: Copy[] = [];
  let start = 0;
  for (const op of ops) {
    const end = start + opLength(op);
    if (typeof op !== "string") copies.push({ start, end, shift: start - op[0] });
    start = end;
  }
  return copies;
}
