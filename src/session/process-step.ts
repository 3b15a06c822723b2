/** How a child process is stored as a step, and a reader that makes the best of whatever a session holds. */

import { type Body, bodyOf, EMPTY_BODY } from "../../exporters/body.js";
import { shellWords } from "../base/command-line.js";
import { asLabel, asNumber, asObject, parseJson } from "../base/json.js";
import type { Step } from "./step.js";

/** Text, or the bytes that are not text. */
export type StoredBytes = string | { base64: string };

/** What a command is matched on. */
export interface ProcessRequest {
  /** The program and its arguments. */
  command: string[];
  /** As `Roots.stored` gives it. */
  folder: string;
  /** The input, when all of it was given at the start. */
  input?: StoredBytes;
  /** The contents of the files outside the project that the agent wrote and the command names. */
  files?: string[];
}

export interface ProcessExit {
  code: number | null;
  signal: string | null;
}

/** Why a command did not start, or why Node ended it, as in `ENOENT` or `ETIMEDOUT`. */
export interface ProcessError {
  code: string;
  message?: string;
}

/**
 * One thing that passed between the agent and the child. `out` and `in` give a number of bytes that the child or the
 * agent wrote to a stream, and `out-end` and `in-end` say that it closed the stream. `broken` says that the
 * child had stopped reading one.
 */
export type ProcessEvent =
  | [type: "out" | "in", stream: string, length: number]
  | [type: "out-end" | "in-end" | "broken", stream: string]
  | [type: "kill", signal: string]
  | [type: "timeout" | "exit"];

export interface ProcessResult {
  pid?: number;
  /** All that the child wrote, by stream: `stdout`, `stderr`, `3` and so on, or `ipc`. */
  output?: Record<string, StoredBytes>;
  /** All that the agent wrote to it while it ran, likewise. */
  input?: Record<string, StoredBytes>;
  /** Set when some output went straight to a terminal, and is not here. */
  uncaptured?: boolean;
  /** Absent when the output passed the limit. */
  events?: ProcessEvent[];
  exit?: ProcessExit;
  error?: ProcessError;
}

export interface ProcessStep {
  words: string[];
  /** What a person would have typed: the script of a shell, or else the words with quotes where they need them. */
  line: string;
  folder: string;
  input: Body;
  /** Whether the agent wrote to it while it ran, so that its request does not say all that it was asked. */
  isFedLater: boolean;
  stdout: Body;
  stderr: Body;
  /** Absent when the child never started, or was still running when the agent ended. */
  exit?: ProcessExit;
  error?: Required<ProcessError>;
}

/** Nothing for a step of another kind. */
export function readProcessStep({ kind, name, payload }: Step): ProcessStep | undefined {
  if (kind !== "process") return undefined;
  const request = asObject(parseJson(payload?.requestBody().data ?? ""));
  const result = asObject(parseJson(payload?.responseBody().data ?? ""));
  const words = Array.isArray(request.command) ? request.command.map(String) : [name];
  const { code, signal } = asObject(result.exit);
  const error = asObject(result.error);
  return {
    words,
    line: commandLine(words),
    folder: asLabel(request.folder) ?? ".",
    input: bodyOfStored(request.input ?? asObject(result.input).stdin),
    isFedLater: result.input !== undefined,
    stdout: bodyOfStored(asObject(result.output).stdout),
    stderr: bodyOfStored(asObject(result.output).stderr),
    exit: result.exit ? { code: asNumber(code) ?? null, signal: asLabel(signal) ?? null } : undefined,
    error: result.error ? { code: asLabel(error.code) ?? "", message: describeError(asLabel(error.code)) } : undefined,
  };
}

function describeError(code = "UNKNOWN"): string {
  const reasons: Record<string, string> = {
    ENOENT: "the program or its folder was not found",
    EACCES: "it may not be run",
    ETIMEDOUT: "it ran out of time",
    ENOBUFS: "its output was more than the agent allowed",
  };
  return Object.hasOwn(reasons, code) ? `${code}: ${reasons[code]}` : code;
}

export function storedBytes(bytes: Uint8Array): StoredBytes {
  const { data, encoding } = bodyOf(bytes);
  return encoding === "utf8" ? data : { base64: data };
}

export function bodyOfStored(stored: unknown): Body {
  if (typeof stored === "string") return bodyOf(stored);
  const { base64 } = asObject(stored);
  return typeof base64 === "string" ? { data: base64, encoding: "base64" } : EMPTY_BODY;
}

const SHELL = /^((ba|da|z|k|a|fi|c|tc)?sh|cmd|powershell|pwsh)$/i;
const SCRIPT_FLAG = /^(-[a-z]*c|\/c|-command)$/i;

/** A program's name without its folder, which differs between machines. */
export function programName(file: string): string {
  return file.replace(/^.*[\\/]/, "").replace(/\.(exe|cmd|bat)$/i, "");
}

/** The script, if these words have a shell run one, as `bash -lc SCRIPT` does. */
export function shellScript([program = "", ...args]: readonly string[]): string | undefined {
  const flag = SHELL.test(programName(program)) ? args.findIndex((word) => SCRIPT_FLAG.test(word)) : -1;
  return flag < 0 ? undefined : args.slice(flag + 1).find((word) => !word.startsWith("-"));
}

export function commandLine(words: readonly string[]): string {
  const [program = "", ...args] = words;
  return shellScript(words) ?? shellWords([program.startsWith(".") ? program : programName(program), ...args]);
}
