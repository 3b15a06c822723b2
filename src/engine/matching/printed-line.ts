/** What counts in a printed line. The rest differs between two runs of an agent that does the same. */
import { locatePlaceholders } from "../../../exporters/redaction/placeholder.js";
import type { Ignore } from "./ignore.js";

/** Stack frames, which move with every edit and differ for a served call, and Node's own warnings. */
const NOT_THE_AGENTS =
  /^\s+at .*(:\d+:\d+|<anonymous>|\(index \d+|\(native)\)?[ ,{]*$|^\s+\.\.\. \d+ lines matching cause|^\(node:\d+\) |^\(Use `node /;

/** Python's frames each have lines of source below them. */
const PYTHON_FRAME = /^[ |]*File ".*", line \d+|^[ |]*\[Previous line repeated/;
const BELOW_PYTHON_FRAME = /^[ |]* {4}\S/;
/** The exceptions that led to a served one are not all kept. */
const PYTHON_CHAIN = /^(Traceback \(most recent call last\):|During handling of the above|The above exception was)/;
/** A traceback inside a line of JSON, a place in the code, and an object's address. */
const PYTHON_VARYING = /\\n +File \\"(?:[^"\\]|\\.)*|(?<=\.py):\d+| at 0x[\da-f]{6,}/g;

const VARYING: [pattern: RegExp, replacement: string][] = [
  // A stack trace inside a line of JSON, and a place in the code.
  [/\\n {2,}at [^"]*/g, ""],
  [/(\.[cm]?[jt]sx?):\d+:\d+/g, "$1"],
  [/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+/g, "$1"],
  // A port that the system chose.
  [/\b(port\W{1,3})[3-6]\d{4}\b/gi, "$1"],
  [/\b(p?pid\W{1,3})\d+/gi, "$1"],
  [/("hostname":)"[^"]*"/g, "$1"],
  // Durations, which may come from clocks that are not served. Some test runners show only the long ones.
  [/ ?\(\d+(\.\d+)? ?m?s\)/g, ""],
  [/(?<![\w.])(\d+(\.\d+)? ?[mnµ]s|\d+\.\d+ ?s)\b/g, "0ms"],
  [/(duration_?ms\W{1,3})[\d.]+/gi, "$1"],
  // The comma before a header that is not stored.
  [/^( +\S+: .*),$/, "$1"],
  // A mask over a password, which replay types as a placeholder.
  [/[*•]{3,}/g, "***"],
  // The frame at which a spinner stopped, and padding, which follows the length of the text around it.
  [/[\u2801-\u28ff]/g, ""],
  [/(?<=\S)\s+/g, " "],
];

const SECRET = "\0";
/** A placeholder, or what is left of one when the agent shows only the ends of its key. */
const SHOWS_SECRET = new RegExp(`${SECRET}|__R|[A-Z]__`);
const BETWEEN_WORDS = /[\s"',=:]+/;

/** Gives the form in which a line is compared. It is empty for a line of which nothing counts. */
export function lineKeys(ignore: Ignore, pids: ReadonlySet<number>): (line: string) => string {
  return (line) => {
    if (NOT_THE_AGENTS.test(line)) return "";
    // A secret is named after its shape or its variable, whichever the process knew.
    const unnamed = locatePlaceholders(line).reduceRight(
      (text, { start, end }) => text.slice(0, start) + SECRET + text.slice(end),
      line,
    );
    const steady = VARYING.reduce((text, [pattern, by]) => text.replace(pattern, by), ignore.mask(unnamed));
    return steady.replace(/\b\d{3,}\b/g, (digits) => (pids.has(Number(digits)) ? "pid" : digits)).trimEnd();
  };
}

/** Takes out what varies in Python's output. Give it the lines in order. */
export function pythonLines(): (line: string) => string {
  let isInFrame = false;
  return (line) => {
    isInFrame = PYTHON_FRAME.test(line) || (isInFrame && BELOW_PYTHON_FRAME.test(line));
    return isInFrame || PYTHON_CHAIN.test(line) ? "" : line.replace(PYTHON_VARYING, "");
  };
}

/** Whether two keys differ only where a secret stood: replay may have another value there, or a placeholder. */
export function differInSecrets(recorded: string, printed: string): boolean {
  if (!recorded.includes(SECRET) && !SHOWS_SECRET.test(printed)) return false;
  const before = recorded.split(BETWEEN_WORDS);
  const now = printed.split(BETWEEN_WORDS);
  const agrees = (word: string, other = "") => word === other || word.includes(SECRET) || SHOWS_SECRET.test(other);
  return before.length === now.length && before.every((word, index) => agrees(word, now[index]));
}
