import { bodyText } from "../../exporters/body.js";
import type { Message, Part } from "../providers/messages.js";
import { responseBytes } from "../session/exact-step.js";
import type { Session } from "../session/session.js";
import { describeCall, type Step } from "../session/step.js";
import { changedFiles } from "./changed-files.js";
import { commandOf } from "./command.js";
import { isHousekeeping } from "./housekeeping.js";
import { filesRead, variablesRead } from "./inputs-read.js";
import { asText } from "./preview.js";

const MAX_BODY = 4000;

/**
 * A session as text for a reviewer. It leaves out ids, times, housekeeping commands and the history that each call
 * repeats, so that its diff shows only what the agent and the model now say and do differently.
 */
export function transcriptOf(session: Session): string {
  const steps = session.steps.filter((step) => !isHousekeeping(session, step));
  const seen = new Set<string>();
  const unseen = (text: string) => !seen.has(text) && seen.add(text);
  const blocks = steps.map((step) => {
    const answers = step.modelResponse()?.messages.map(messageText) ?? [];
    const prompt = step.modelRequest()?.messages.map(messageText).filter(unseen);
    for (const answer of answers) seen.add(answer);
    const lines = prompt ? [...prompt, ...answers] : plainLines(step);
    const files = changedFiles(session, step).map(({ change, path, diff, summary }) =>
      entry(`${change} ${path}`, diff ? `\n${diff}` : summary),
    );
    const failure = step.failure ? [entry("failed", step.failure)] : [];
    return [`# ${describeCall(step)}`, ...lines, ...files, ...failure].join("\n");
  });
  return `${[...blocks, ...inputBlocks(session)].join("\n\n").replace(/[^\P{Cc}\t\n]/gu, "")}\n`;
}

/** A reviewer must know what else a commit of the session gives away. */
function inputBlocks(session: Session): string[] {
  const variables = variablesRead(session).flatMap(({ name, value }) => (value === null ? [] : name));
  const lists = Object.entries({ files: filesRead(session), variables: [...new Set(variables)] });
  return lists.flatMap(([what, names]) =>
    names.length > 0
      ? [`# ${what} that were read, and that the session holds with secrets redacted`, ...names].join("\n  ")
      : [],
  );
}

function messageText({ role, parts }: Message): string {
  return `${role}: ${parts.flatMap(partText).join("\n").replaceAll("\n", "\n  ")}`;
}

function partText(part: Part): string[] {
  if (part.type === "text") return [part.content];
  if (part.type === "tool_call") return [`calls ${part.name}(${JSON.stringify(part.arguments)})`];
  if (part.type === "tool_call_response") return [asText(part.response)];
  return part.type === "reasoning" ? [] : [`[${part.type === "other" ? part.name : part.modality}]`];
}

/** Later lines are indented, so that none can pass for a heading. */
function entry(label: string, text: string): string {
  return `${label}: ${text.slice(0, MAX_BODY).trimEnd()}`.replace(/ ?\n/, "\n").replaceAll("\n", "\n  ");
}

function plainLines(step: Step): string[] {
  const { payload } = step;
  const command = commandOf(step);
  if (command) {
    const { line, folder, input, stdout, stderr, ending } = command;
    const parts = Object.entries({ command: line, folder, stdin: input, stdout, stderr, ending });
    return parts.flatMap(([label, text]) => (text ? entry(label, text) : []));
  }
  if (!payload) return [];
  const sides = { in: bodyText(payload.requestBody()), out: responseBytes(payload).toString() };
  return Object.entries(sides).flatMap(([side, text]) => (text && text !== "null" ? entry(side, text) : []));
}
