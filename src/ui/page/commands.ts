/** The commands that the page shows for the user to paste. */
import { useContext } from "preact/hooks";
import { completeCommands, type Invocation } from "../../base/advice.js";
import { commandLine, PROGRAM, shellWords } from "../../base/command-line.js";
import type { About } from "../server/api.js";
import { Server } from "./server.js";

/** Makes a command of ours work where the server was started. */
export function useCompleted(): (command: string) => string {
  const invocation = useContext(Server)?.invocation ?? { program: PROGRAM };
  return (command) => completeCommands(command, invocation);
}

/** A command for where the server was started, which runs in `folder`. `rest` is shell text, and is left as it is. */
export function commandIn(folder: string | null, server: About, operation: string, rest: string): string {
  const typed = (how: Invocation) => `${completeCommands(commandLine(operation), how)} ${rest}`;
  const { only } = server.invocation;
  if (!only || folder === null || folder === only.folder) return typed(server.invocation);
  return `(cd ${pasteableWords([folder])} && ${typed({ program: only.programElsewhere, store: server.location })})`;
}

/** A pasted control code would act on the terminal. Each is inside single quotes, which this leaves and re-enters. */
export function pasteableWords(words: readonly (string | number | boolean)[]): string {
  return shellWords(words.map(String)).replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, (character) => {
    const bytes = [...new TextEncoder().encode(character)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`);
    return `'$'${bytes.join("")}''`;
  });
}
