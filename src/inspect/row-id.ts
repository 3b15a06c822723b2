/** A step's number, or a group's id such as `g2`. */
export type RowId = number | string;

export interface NamedRow {
  id: RowId;
  kind: string;
  name: string;
}

export function parseRowId(text: string): RowId {
  return text.startsWith("g") ? text : Number(text);
}

/** As in `step 2 (tool search)` or `group g0 (agent support)`. */
export function describeRow({ id, kind, name }: NamedRow): string {
  return `${rowName(id)} (${kind} ${name})`;
}

/** Ends a phrase with ` at step 2`, or with nothing. */
export function atRow(id: RowId | null): string {
  return id === null ? "" : ` at ${rowName(id)}`;
}

function rowName(id: RowId): string {
  return `${typeof id === "number" ? "step" : "group"} ${id}`;
}

/** As in `steps 0, 2, 3`, cut short when there are many. */
export function describeSteps(numbers: number[], limit = 8): string {
  const more = numbers.length > limit ? ` and ${numbers.length - limit} more` : "";
  return `${numbers.length === 1 ? "step" : "steps"} ${numbers.slice(0, limit).join(", ")}${more}`;
}
