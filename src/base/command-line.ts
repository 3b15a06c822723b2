export const PROGRAM = "rewind-otel";

/** Words as a POSIX shell needs them typed. */
export function shellWords(words: readonly (string | number)[]): string {
  return words.map((word) => quote(String(word))).join(" ");
}

/** One of our commands, for the `next` of an error. The CLI adds `--store` when it prints it. */
export function commandLine(...words: (string | number)[]): string {
  return shellWords([PROGRAM, ...words]);
}

function quote(word: string): string {
  return /^[\p{L}\p{N}_@%+:,./-][\p{L}\p{N}_@%+:,./=-]*$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
