/** A program that draws its own screen asks the terminal what it can do, and reads the answers from stdin. */
import { type BoundaryHost, intercept } from "../boundary.js";
import { whenOpened } from "./hidden-input.js";

const ESC = "\u001b";
/** The text of a sequence that ends with a bell or a string terminator. */
const STRING = `[^\u0007${ESC}]*(?:\u0007|${ESC}\\\\)`;
/** Device attributes, keyboard and other modes, the cursor's place, sizes, colours and the terminal's name. */
const ANSWERS = new RegExp(`^(?:${ESC}(?:\\[[?>][\\d;]*\\$?[a-z]|\\[[\\d;]+(?:[Rnt]|\\$y)|[\\]P_]${STRING}))+$`);
const QUESTIONS = new RegExp(
  `${ESC}(?:\\[(?:[>=]?0?c|>0?q|\\??\\d+n|\\?u|\\?\\d+m|>4;\\?m|1[4689]t|\\??\\d+\\$p)|\\][\\d;]+\\?${STRING}|P[+$]q${STRING})`,
  "g",
);

/** Whether a read holds only what the terminal said of itself, and nothing that was typed. */
export function isTerminalAnswer(read: string): boolean {
  return ANSWERS.test(read);
}

/** Replay serves the recorded answers. Nobody would read new ones, so they would land on the shell's next prompt. */
export function holdBackQuestions(host: BoundaryHost): void {
  const withoutQuestions = intercept(({ args: [chunk, ...rest], proceed }) =>
    proceed([typeof chunk === "string" ? chunk.replace(QUESTIONS, "") : chunk, ...rest]),
  );
  whenOpened(host, "stdout", (stream) => host.patch(stream, "write", withoutQuestions));
}
