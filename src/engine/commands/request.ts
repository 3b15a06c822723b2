/** A command as it is stored and matched. */
import path from "node:path";
import { bodyBytes, bodyOf } from "../../../exporters/body.js";
import { asString, isObject, parseJson } from "../../base/json.js";
import { storedContent } from "../../session/file-content.js";
import { redactedWords } from "../../session/portable.js";
import { commandLine, type ProcessRequest, storedBytes } from "../../session/process-step.js";
import { isWithin } from "../../session/roots.js";
import type { Step } from "../../session/step.js";
import type { Call } from "../call.js";
import type { CommandConfig } from "../effects.js";
import { bytesAt } from "../files/disk.js";
import { Ignore } from "../matching/ignore.js";
import type { Run } from "../run.js";
import { outsideRuns } from "../shared-state.js";
import { Likeness } from "./likeness.js";

const NAME_LENGTH = 60;
const MAX_SCRIPT_BYTES = 256 * 1024;
const PATH = /[^\s"'`=:;|&<>()$*?]+/g;

/** A command as the agent gave it. */
export interface CommandRequest {
  words: string[];
  /** Absolute. */
  cwd: string;
  /** All its input, for a call that waits for the child. */
  input?: Uint8Array;
}

export function likenessIn(run: Run, { roots }: CommandConfig): Likeness {
  return new Likeness(roots, new Ignore(run.options.replay?.ignore));
}

/** The unused step that would answer this command. */
export function recordedCommand(request: CommandRequest, run: Run, config: CommandConfig): Step | undefined {
  return run.player && likenessIn(run, config).find(run.player.unused, storedRequest(request, run, config));
}

/** A command that is alike a recorded one is described as that one, which the matcher then finds. */
export function describeCommand(request: CommandRequest, run: Run, config: CommandConfig, likeness: Likeness): Call {
  const stored = storedRequest(request, run, config);
  const step = run.player && likeness.find(run.player.unused, stored);
  const body = step?.payload?.requestBody() ?? bodyOf(JSON.stringify(stored));
  return { kind: "process", name: step?.name ?? commandName(request, run), body };
}

export function commandName({ words }: CommandRequest, { redactor }: Run): string {
  const line = commandLine(redactedWords(words, redactor)).replace(/\s+/g, " ");
  return line.length > NAME_LENGTH ? `${line.slice(0, NAME_LENGTH).toWellFormed()}…` : line;
}

function storedRequest(request: CommandRequest, run: Run, config: CommandConfig): ProcessRequest {
  const { words, cwd, input } = request;
  const { redactor } = run;
  const { roots } = config;
  const files = outsideRuns(() => filesGiven(request, run, config));
  return {
    command: redactedWords(words, redactor),
    folder: redactor.text(roots.stored(roots.asActual(cwd))),
    input: input?.length ? storedBytes(bodyBytes(redactor.body(bodyOf(input)))) : undefined,
    files: files.length > 0 ? files : undefined,
  };
}

/**
 * The text of the files outside the project that the agent wrote and the command names, such as a temporary script.
 * They are as much its input as its words are, and a fork's workspace knows nothing of them.
 */
function filesGiven({ words, cwd }: CommandRequest, { files, redactor }: Run, { roots }: CommandConfig): string[] {
  const named = (words.join(" ").match(PATH) ?? []).map((word) => roots.asActual(path.resolve(cwd, word)));
  return [...new Set(named)].flatMap((file) => {
    if (!files?.isWritten(file) || isWithin(roots.actual.project, file)) return [];
    // What an earlier command has changed since, replay would not have.
    const { place, isKnown } = files.access(file, {});
    const { type, size } = files.entry(file);
    const bytes = isKnown && type === "file" && size > 0 && size <= MAX_SCRIPT_BYTES ? bytesAt(place) : undefined;
    return bytes ? storedContent(file, withoutVariables(bytes), redactor).data : [];
  });
}

/** A file may hand a helper its options, as shelljs does. A command's variables are neither stored nor compared. */
function withoutVariables(bytes: Uint8Array): Uint8Array {
  const options = parseJson(new TextDecoder().decode(bytes));
  const { PATH } = process.env;
  if (!isObject(options) || !PATH) return bytes;
  // Other data may have a field of that name too, and must still count.
  const isEnvironment = (value: unknown) => isObject(value) && asString(value.PATH ?? value.Path)?.includes(PATH);
  const rest = JSON.stringify(options, (name, value) => (name && isEnvironment(value) ? undefined : value));
  return rest === JSON.stringify(options) ? bytes : Buffer.from(rest);
}
