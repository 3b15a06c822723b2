/** What to do next, said so that each face can spell it in its own way. Code below the faces names no flag. */
import { commandLine, PROGRAM, shellWords } from "./command-line.js";

type Value = string | number | boolean;

/** An operation to run next, with its input. */
export interface Advice {
  operation: string;
  input: Record<string, Value | readonly Value[] | undefined>;
}

/** What advice says in place of an agent that the session does not name. */
export const SOME_HANDLER = "MODULE#EXPORT";
export const SOME_COMMAND = ["YOUR_AGENT_COMMAND"];

/** How to run a session's agent again, as the input of an operation. */
export function agentOf({ command, input }: { command?: string[]; input?: string }) {
  if (command?.length) return { command };
  return input === undefined ? { command: SOME_COMMAND } : { handler: SOME_HANDLER };
}

/** Advice as a command that can be pasted. `session`, `other`, `step` and `file` are arguments, and `command` comes last. */
export function commandFor({ operation, input }: Advice): string {
  const { session, other, step, file, command, ...options } = input;
  const operands = [session, other, step, file].flatMap((value) => value ?? []);
  const flags = Object.entries(options).flatMap(([name, values = []]) =>
    [values].flat().flatMap((value) => flagWords(name, value)),
  );
  const agent = command === undefined ? [] : ["--", command].flat();
  return commandLine(operation, ...[...operands, ...flags, ...agent].map(String));
}

/** How our commands are to be typed in some place: the words that start the program, and the store if it must be named. */
export interface Invocation {
  program: string;
  store?: string;
  /** The folder in which that works, and the words that start the program in any other. */
  only?: { folder: string; programElsewhere: string };
}

const OUR_COMMAND = new RegExp(`(?<=^ *|: )${PROGRAM} ([a-z]+)(.*)$`, "gm");

/** Makes the commands in some advice work there. */
export function completeCommands(advice: string, { program, store }: Invocation): string {
  return withFlags(advice).replace(OUR_COMMAND, (_, name: string, rest: string) => {
    const hasStore = /^(?:(?! -- ).)* --store /.test(rest);
    return `${program} ${name}${store && !hasStore ? ` ${shellWords(flagWords("store", store).map(String))}` : ""}${rest}`;
  });
}

/**
 * Names an option inside a sentence, as the library takes it: `{ toolMiss: "live" }`, or just `{ baseUrl }`. The spaces
 * inside the braces are no-break spaces, so that code of the user's which a message quotes is never taken for one.
 */
export function option(name: string, value?: Value): string {
  return value === undefined ? `{\u00a0${name}\u00a0}` : `{\u00a0${name}: ${JSON.stringify(value)}\u00a0}`;
}

const OPTION = /\{\u00a0([a-z][A-Za-z]*)(?:: ("[^"\\]*"|true|false|\d+))?\u00a0\}/g;

/** Replaces each `option` in a message of ours with what `spell` makes of it. */
export function withOptions(message: string, spell: (name: string, value?: Value) => string): string {
  return message.replace(OPTION, (_, name: string, value?: string) => spell(name, value && JSON.parse(value)));
}

/** Spells each `option` as the command line takes it: `--tool-miss live`. */
export function withFlags(message: string): string {
  return withOptions(message, (name, value = true) => flagWords(name, value).join(" "));
}

/** For `JSON.stringify`: spells a result's own messages. Its other fields may hold the user's data, and stay as they are. */
export function messageSpeller(spell: (message: string) => string): (key: string, value: unknown) => unknown {
  const spelled = (text: unknown) => (typeof text === "string" ? spell(text) : text);
  return (key, value) => {
    if (key === "warnings" && Array.isArray(value)) return value.map(spelled);
    return key === "message" || key === "error" ? spelled(value) : value;
  };
}

export function flagWords(name: string, value: Value): Value[] {
  const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (typeof value === "boolean") return [value ? `--${flag}` : `--no-${flag}`];
  // As a word of its own, it could be taken for a flag.
  return String(value).startsWith("-") ? [`--${flag}=${value}`] : [`--${flag}`, value];
}
