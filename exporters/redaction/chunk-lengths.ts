import type { Edit } from "./edits.js";

/**
 * The byte lengths of a body's chunks once `edits` are made to its `text`. A replacement belongs to the chunk in which
 * its edit starts, and a chunk that loses all its bytes is left out.
 */
export function editedChunks(
  chunks: number[],
  text: string,
  edits: Edit[],
  byteLength: (text: string) => number,
): number[] {
  const lengths = [...chunks];
  let index = 0;
  let left = chunks[0] ?? 0;
  /** Moves to the chunk that holds the next byte. */
  const seek = () => {
    while (left <= 0 && index < chunks.length - 1) left += chunks[++index] as number;
  };
  const resize = (by: number) => {
    lengths[index] = (lengths[index] ?? 0) + by;
  };

  let measured = 0;
  for (const edit of edits) {
    left -= byteLength(text.slice(measured, edit.start));
    seek();
    resize(edit.text.length);
    for (let removed = byteLength(text.slice(edit.start, edit.end)); removed > 0; seek()) {
      const here = left > 0 ? Math.min(left, removed) : removed;
      resize(-here);
      left -= here;
      removed -= here;
    }
    measured = edit.end;
  }
  return chunks.length === 0 ? chunks : lengths.filter((length) => length > 0);
}
