/** What was asked for. `id` is a whole id from an id library, and `bytes` the random bytes that one asked for. */
export type DrawApi = "date" | "perf" | "hrtime" | "random" | "uuid" | "id" | "bytes" | "timer";

/** A line of the user's code, known by its text so that it can move. */
export interface SourceLine {
  /** Relative to where the run began. */
  file: string;
  hash: string;
}

/** Who drew. Each place has a queue of its own, so a draw added in one does not shift the values of another. */
export interface DrawPlace {
  api: DrawApi;
  /** The package that made the call, or "" for the user's own code. */
  packageName: string;
  /** The nearest lines of the user's code on the stack: at most two, so that a shared helper has a queue for each use. */
  lines: SourceLine[];
  /** The `seq` of the tool in whose body it was drawn. */
  within?: number;
}

export function drawKey({ api, packageName, within, lines }: DrawPlace): string {
  return [api, packageName, within ?? "", ...lines.map(({ file, hash }) => `${hash}${file.replaceAll("|", "_")}`)].join(
    "|",
  );
}

export const LINE_HASH_LENGTH = 8;

export function parseDrawKey(key: string): DrawPlace {
  const [api, packageName = "", within, ...lines] = key.split("|");
  return {
    api: api as DrawApi,
    packageName,
    within: within ? Number(within) : undefined,
    lines: lines.map((line) => ({ hash: line.slice(0, LINE_HASH_LENGTH), file: line.slice(LINE_HASH_LENGTH) })),
  };
}
