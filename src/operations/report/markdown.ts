import { safeLine } from "../../cli/terminal.js";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;" };
/** An underscore inside a word is never emphasis, and names are full of them. */
const PUNCTUATION = /[\\`*[\]~$#]|(?<=\])\(|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g;
/** Where a renderer finds an address or a mention in plain text, whatever is escaped. */
const LINK_STARTS = /:(?=\/\/)|www(?=\.)|@/gi;
const WORD_JOINER = "&#8288;";

/** Text from a session as one line of Markdown that shows just that text. It must not begin a line. */
export function literal(text: string): string {
  return safeLine(text)
    .replace(PUNCTUATION, "\\$&")
    .replace(/[&<>|]/g, (character) => ENTITIES[character] as string)
    .replace(LINK_STARTS, `$&${WORD_JOINER}`);
}

/** Every cell is taken literally. A column that is empty throughout is left out. */
export function table(titles: string[], rows: string[][]): string {
  const kept = [...titles.keys()].filter((column) => rows.some((row) => row[column]));
  const line = (cells: string[]) => `| ${kept.map((column) => literal(cells[column] ?? "")).join(" | ")} |`;
  return [line(titles), line(titles.map(() => "---")), ...rows.map(line)].join("\n");
}
