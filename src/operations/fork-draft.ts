import { commandLine, shellWords } from "../base/command-line.js";
import { RewindError } from "../base/errors.js";
import { asObject } from "../base/json.js";
import type { Edits } from "../explore/edits.js";
import type { Session } from "../session/session.js";

/** The edits that the page may ask for. A base URL is not among them, since it says where a key goes. */
export interface ForkDraft extends Pick<Edits, "system" | "model" | "provider" | "appendUser"> {
  setMessage?: { index: number; text: string }[];
}

const TEXT_FLAGS = { system: "--system", model: "--model", provider: "--provider", appendUser: "--append-user" };

export function readDraft(value: unknown): ForkDraft {
  for (const [name, edit] of Object.entries(asObject(value))) {
    const isSound =
      name === "setMessage"
        ? Array.isArray(edit) && edit.every(isMessageEdit)
        : Object.hasOwn(TEXT_FLAGS, name) && typeof edit === "string";
    if (!isSound) throw new RewindError("BAD_INPUT", `The edit "${name}" is unknown, or has the wrong type.`);
  }
  return asObject(value) as ForkDraft;
}

function isMessageEdit(value: unknown): boolean {
  const { index, text } = asObject(value);
  return Number.isInteger(index) && typeof text === "string";
}

export interface CommandContext {
  /** Completes a command of ours, as the CLI does for its own advice. */
  pasteable(command: string): string;
  baseUrl?: string;
}

/** The `fork` that runs the agent on. It is only ever shown: the agent's command comes from the session. */
export function forkCommand({ id, facts }: Session, step: number, draft: ForkDraft, context: CommandContext): string {
  const texts = Object.entries(TEXT_FLAGS).flatMap(([name, flag]) => {
    const text = draft[name as keyof typeof TEXT_FLAGS];
    return text === undefined ? [] : [flag, text];
  });
  const words = [
    id,
    step,
    ...texts,
    ...(draft.setMessage ?? []).flatMap(({ index, text }) => ["--set-message", index, text]),
    ...(context.baseUrl ? ["--base-url", context.baseUrl] : []),
    ...(facts.proxy ? ["--proxy"] : []),
    ...agentWords(facts),
  ];
  return `${context.pasteable(commandLine("fork"))} ${spellControls(shellWords(words))}`;
}

function agentWords({ command, input }: Session["facts"]): string[] {
  if (command?.length) return ["--", ...command];
  return input === undefined ? ["--", "node", "agent.js"] : ["--handler", "MODULE#EXPORT"];
}

/** A pasted control code would act on the terminal. Each is inside single quotes, which this leaves and re-enters. */
function spellControls(quoted: string): string {
  return quoted.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, (character) => {
    const bytes = Buffer.from(character).toString("hex").replace(/../g, "\\x$&");
    return `'$'${bytes}''`;
  });
}
