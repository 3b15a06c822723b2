import { asObject, parseJson } from "../base/json.js";
import { filterTree } from "../base/trees.js";
import { toolCallsOf } from "../providers/messages.js";
import type { ModelResponse } from "../providers/provider.js";
import { START } from "../session/changes.js";
import { endingPrompt, type RequestSummary, requestSummarizer } from "../session/request-summaries.js";
import { enclosingTools, type Session } from "../session/session.js";
import type { Outcome, Step } from "../session/step.js";
import { decodedResponseBody, hasError, readableBody, readResponse } from "../session/step-content.js";
import type { StepKind } from "../session/step-kinds.js";
import { describeArguments, describeResults, stepValues } from "../session/step-values.js";
import { turnsOf } from "../session/turns.js";
import { TAG } from "../session/values/serializer.js";
import { changedFiles } from "./changed-files.js";
import { type CommandOutline, commandOf, outlineCommand, outputOf } from "./command.js";
import type { FileDiff } from "./diff/file-diff.js";
import { type TimelineGroup, timelineGroup } from "./group-detail.js";
import { isHousekeeping } from "./housekeeping.js";
import { previewMessage, previewText } from "./preview.js";
import type { RowId } from "./row-id.js";
import { rowIdOf, runTree } from "./run-tree.js";
import { measureStep, type StepMeasures } from "./step-measures.js";
import { type SessionSummary, summarize } from "./summary.js";

/** One row of a timeline. What is unknown, or does not apply to its kind, is null. */
export interface TimelineStep extends StepMeasures {
  outcome: Outcome;
  /** The step of the tool or command inside which the call was made, and how many enclose it. */
  within: number | null;
  depth: number;
  /** The group directly around it. */
  group: string | null;
  provider: string | null;
  status: number | null;
  messages: number | null;
  cacheReadTokens: number | null;
  cacheWriteTokens: number | null;
  startedAt: string;
  stopReason: string | null;
  /** The names of the tools that the model asked for. */
  toolsRequested: string[];
  error: string | null;
  /** Why replay cannot serve it. */
  problem: string | null;
  /** Whether it was read past the damage in its session. */
  unverified: boolean;
  /** What was taken from another span, for a rebuilt step. */
  repaired: string | null;
  /** The user's message that the call ends on, a command's line, or the arguments of another call that is not HTTP. */
  inputPreview: string | null;
  preview: string;
  command: CommandOutline | null;
  /** Whether it is a command that no model's answer asked for, and that changed no file. */
  housekeeping: boolean;
  /** The project's files that it changed, or that the agent changed before the next step. */
  files: FileDiff[];
}

export interface TimelineFilter {
  kind?: StepKind;
  errors?: boolean;
}

/** One call of the agent's function, with what started it. */
export interface TimelineTurn {
  /** Counted from 1. A turn that is missing keeps its number. */
  number: number;
  firstStep: number | null;
  inputPreview: string;
  thrown: string | null;
}

/** The totals are the whole session's, whatever the filter. */
export interface Timeline extends SessionSummary {
  /** Those that were given an input. */
  turns: TimelineTurn[];
  /** The files that the agent changed before its first step. */
  filesBeforeSteps: FileDiff[];
  steps: TimelineStep[];
  groups: TimelineGroup[];
  /** The steps and groups as a tree: each is followed by all that is inside it. */
  outline: { id: RowId; depth: number }[];
}

export async function timelineOf(session: Session, { kind, errors }: TimelineFilter = {}): Promise<Timeline> {
  const chosen = session.steps.filter((step) => (!kind || step.kind === kind) && (!errors || hasError(step)));
  const steps: TimelineStep[] = [];
  const summaryOf = requestSummarizer();
  // One at a time and in order, since each request is read from the one before.
  for (const step of chosen) steps.push(await timelineStep(step, session, summaryOf(step)));
  const filesBeforeSteps = changedFiles(session, { step: START });
  const tree = runTree(session);
  const groups = tree.groups.filter(({ failure }) => !kind && (!errors || failure)).map(timelineGroup);
  const ids = new Set([...steps.map(({ step }) => step), ...groups.map(({ id }) => id)]);
  const rows = tree.nodes.map(({ item, depth }) => ({ id: rowIdOf(item), depth }));
  const outline = filterTree(rows, ({ id }) => ids.has(id));
  return { ...(await summarize(session)), turns: turnsWithInput(session), filesBeforeSteps, steps, groups, outline };
}

/** With no `summary`, the request is read whole. */
export async function timelineStep(
  step: Step,
  session: Session,
  summary?: Pick<RequestSummary, "messages" | "prompt">,
): Promise<TimelineStep> {
  const messages = summary ? undefined : step.modelRequest()?.messages;
  const request = messages ? { messages: messages.length, prompt: endingPrompt(messages) } : summary;
  const response = readResponse(step);
  const answer = response?.messages[0];
  const tools = enclosingTools(session, step);
  const command = commandOf(step);
  const values = command || (request && answer) ? undefined : stepValues(step);
  const prompt = request?.prompt && previewMessage(request.prompt);
  const input = command ? command.line : values && describeArguments(step.kind, values).join(", ");
  const output = command ? outputOf(command) : values && describeResults(step.kind, values).join(", ");
  return {
    ...(await measureStep(step)),
    outcome: step.outcome,
    within: tools[0]?.step ?? null,
    depth: tools.length,
    group: runTree(session).groupOf.get(step)?.id ?? null,
    provider: step.vendor ?? null,
    status: step.payload?.head()?.status ?? null,
    messages: step.kind === "model" && step.rebuilt?.kept.input !== false ? (request?.messages ?? null) : null,
    cacheReadTokens: step.usage.cacheReadTokens ?? null,
    cacheWriteTokens: step.usage.cacheWriteTokens ?? null,
    startedAt: new Date(step.startMs).toJSON(),
    stopReason: answer?.finish_reason ?? null,
    toolsRequested: answer ? toolCallsOf(answer).map(({ name }) => name) : [],
    error: step.failure ?? response?.error?.message ?? null,
    problem: step.problem ?? null,
    unverified: step.span.unverified === true,
    repaired: step.rebuilt?.repaired ?? null,
    inputPreview: (input === undefined ? prompt : previewText(input)) || null,
    preview: output === undefined ? outputPreview(step, response) : previewText(output),
    command: command ? outlineCommand(command) : null,
    housekeeping: isHousekeeping(session, step),
    files: changedFiles(session, step),
  };
}

function outputPreview({ payload }: Step, response: ModelResponse | undefined): string {
  if (response) return response.messages[0] ? previewMessage(response.messages[0]) : "";
  return payload ? previewText(readableBody(decodedResponseBody(payload))) : "";
}

function turnsWithInput(session: Session): TimelineTurn[] {
  return turnsOf(session).flatMap(({ number, track: { facts, steps } }) => {
    const { input, thrown = null } = facts;
    if (input === undefined || asObject(parseJson(input))[TAG] === "undefined") return [];
    return { number, firstStep: steps[0]?.step ?? null, inputPreview: previewText(input), thrown };
  });
}
