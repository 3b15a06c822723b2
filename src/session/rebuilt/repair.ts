/** Restores the tool calls that an instrumentation dropped from an answer, from its echo: the copy in a later request. */

import { isDeepStrictEqual } from "node:util";
import { addTo } from "../../base/groups.js";
import { neutralFinishReason } from "../../conventions/spellings.js";
import { callIdsOf, type Message, type Part, textOf, toolCallsOf } from "../../providers/messages.js";
import { lacksCalls } from "./merge-reports.js";
import type { ModelSpanReport, SpanReport } from "./span-report.js";

/** What the rest of a session says about an answer. */
export interface Review {
  answers: Message[];
  /** `repaired`: its calls were restored. `lost`: it had calls, or seems to have, and they were not. `unconfirmed`: it may have had some. */
  calls: "whole" | "repaired" | "lost" | "unconfirmed";
}

/** Checks each answer against the later requests in which the agent sent it back. */
export function reviewAnswers(inStartOrder: readonly SpanReport[]): Map<SpanReport, Review> {
  const models = inStartOrder.filter((call): call is ModelSpanReport => call.kind === "model");
  const calls = models.filter(({ failure }) => !failure);
  const echoes = echoFinder(models);
  const reviews = new Map<SpanReport, Review>(calls.map((call) => [call, review(call, echoes(call))]));
  markUnexplained(inStartOrder, reviews);
  return reviews;
}

function review(call: ModelSpanReport, echoes: Message[]): Review {
  const { answers, callsLost } = call;
  const [answer] = answers;
  const [echo] = echoes;
  const isLacking = answer ? lacksCalls(call) : neutralFinishReason(call.finishReason, []) === "tool_call";
  const isSure = echo && answers.length <= 1 && echoes.every((other) => isDeepStrictEqual(other, echo));
  const hasCalls = (message: Message) => toolCallsOf(message).length > 0;
  if (!isLacking && !callsLost)
    return { answers: answer && isSure ? [withIdsOf(echo, answer)] : answers, calls: "whole" };

  const isWhole = (message: Message) =>
    hasCalls(message) && !lacksCalls({ ...call, answers: [message], callsLost: undefined });
  if (isSure && isWhole(echo) && (!answer || toolCallsOf(echo).length >= toolCallsOf(answer).length)) {
    return { answers: [repaired(answer, echo)], calls: "repaired" };
  }
  if (isLacking || echoes.some(hasCalls)) return { answers, calls: "lost" };
  return { answers, calls: echo ? "whole" : "unconfirmed" };
}

/** Gives the assistant turns in later inputs that can be a call's own answer. */
function echoFinder(calls: readonly ModelSpanReport[]) {
  const byCallId = new Map<string, ModelSpanReport[]>();
  const byEarlierHistory = new Map<string, ModelSpanReport[]>();
  const byHistory = new Map<string, ModelSpanReport[]>();
  for (const call of calls) {
    const { history, failure, damage } = call;
    if (history && !failure) addTo(byHistory, history.key, call);
    if (!history?.lastTurn || damage.problem) continue;
    addTo(byEarlierHistory, history.lastTurn.key, call);
    for (const id of callIdsOf(history.lastTurn.message)) addTo(byCallId, id, call);
  }

  return (call: ModelSpanReport): Message[] => {
    const named = callIdsOf(call.answers[0]).flatMap((id) => byCallId.get(id) ?? []);
    const key = call.history?.key ?? "";
    const followers = named.length > 0 ? named : (byEarlierHistory.get(key) ?? []);
    return followers.flatMap((next) => {
      const echo = next.history?.lastTurn?.message;
      if (!echo || next === call || next.startMs < call.startMs || !fits(call, echo)) return [];
      // When equal calls ran in sequence, an echo belongs to the latest. When they overlapped, it could belong to any.
      const rivals = (byHistory.get(key) ?? []).filter((other) => other !== call && fits(other, echo));
      const isContested = rivals.some((other) => other.endMs > call.startMs + 1 && other.startMs < next.startMs);
      return isContested ? [] : [echo];
    });
  };
}

/** Whether all that was kept of an answer is in `echo`. An agent may leave the words out when it sends calls back. */
function fits({ answers: [answer] }: ModelSpanReport, echo: Message): boolean {
  if (!answer) return true;
  const echoed = toolCallsOf(echo);
  const isEchoed = toolCallsOf(answer).every(({ id, name }) =>
    echoed.some((other) => (id === undefined || other.id === id) && (name === "" || other.name === name)),
  );
  return isEchoed && (textOf(answer) === "" || textOf(echo) === "" || textOf(answer) === textOf(echo));
}

function repaired(answer: Message | undefined, echo: Message): Message {
  const onlyInAnswer = (answer?.parts ?? []).filter(({ type }) => !echo.parts.some((part) => part.type === type));
  const reasoningFirst = (a: Part, b: Part) => Number(b.type === "reasoning") - Number(a.type === "reasoning");
  const parts = [...onlyInAnswer, ...echo.parts].sort(reasoningFirst);
  return { role: "assistant", parts, finish_reason: neutralFinishReason(answer?.finish_reason, parts) };
}

/** Signatures, item ids and even the reasoning are often kept only in the echo. */
function withIdsOf(echo: Message, answer: Message): Message {
  const unused = [...echo.parts];
  const parts = answer.parts.map((part): Part => {
    const at = unused.findIndex((other) => isSamePart(part, other));
    const [twin] = at < 0 ? [] : unused.splice(at, 1);
    if (part.type === "reasoning") return { ...twin, ...part };
    const itemId = twin?.wire?.itemId;
    return itemId ? { ...part, wire: { itemId, ...part.wire } } : part;
  });
  const isReasoning = ({ type }: Part) => type === "reasoning";
  return { ...answer, parts: parts.some(isReasoning) ? parts : [...unused.filter(isReasoning), ...parts] };
}

function isSamePart(a: Part, b: Part): boolean {
  if (a.type === "tool_call" && b.type === "tool_call") return a.id === b.id && a.name === b.name;
  return a.type === b.type && "content" in a && "content" in b && a.content === b.content;
}

/**
 * A tool that ran though no answer asks for it shows that the last doubtful answer before it had calls. A later call
 * whose input cannot be read may have shown the same.
 */
function markUnexplained(inStartOrder: readonly SpanReport[], reviews: Map<SpanReport, Review>): void {
  const asked = new Set<string | undefined>();
  let doubtful: Review | undefined;
  for (const call of inStartOrder) {
    const ids = call.kind === "tool" ? [call.callId] : (call.history?.resultIds ?? []);
    const isUnreadable = call.kind === "model" && (!call.history || call.damage.problem !== undefined);
    if (doubtful && (isUnreadable || ids.some((id) => !asked.has(id)))) doubtful.calls = "lost";
    const found = reviews.get(call);
    if (!found || call.kind === "tool") continue;
    const calls = found.answers.flatMap(toolCallsOf);
    for (const { id } of calls) asked.add(id);
    // A tool span without an id is attributed to the latest answer that has any calls.
    asked.delete(undefined);
    if (calls.length > 0) asked.add(undefined);
    if (call.callsLost) doubtful = found.calls === "unconfirmed" ? found : undefined;
  }
}
