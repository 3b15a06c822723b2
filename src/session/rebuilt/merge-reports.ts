import { definedFields } from "../../base/json.js";
import { toolCallsOf } from "../../providers/messages.js";
import type { ModelSpanReport, SpanReport, ToolSpanReport } from "./span-report.js";

/** Takes each field from the report of a call that kept it best. Reports come innermost first, which breaks ties. */
export function mergeReports(reports: readonly SpanReport[]): SpanReport {
  const tools = reports.filter((report) => report.kind === "tool");
  return tools.length > 0 ? mergeTools(tools) : mergeModels(reports.filter((report) => report.kind !== "tool"));
}

/** Whether the tool calls of an answer are known to be missing, or to be there only in part. */
export function lacksCalls({ answers, callsLost }: ModelSpanReport): boolean {
  const isLacking = answers.some((answer) => {
    const calls = toolCallsOf(answer);
    if (calls.length === 0) return answer.finish_reason === "tool_call";
    return calls.some((call) => call.arguments === undefined || call.name === "");
  });
  return isLacking || callsLost === "surely";
}

function mergeModels(reports: readonly ModelSpanReport[]): ModelSpanReport {
  const byAnswer = ranked(reports, (report) => [
    report.answers.length > 0 && !report.unread,
    // With no whole answer to take, the step must say why, and not look like one that kept nothing.
    report.answers.length > 0 || report.unread !== undefined,
    !report.damage.problem,
    !lacksCalls(report),
    !report.callsLost,
    report.verbatim === true,
    report.answers.flatMap(toolCallsOf).every(({ id }) => id !== undefined),
  ]);
  const byInput = ranked(reports, ({ kept, damage }) => [kept.input, !damage.problem, kept.system, kept.tools]);
  const [lead, asked] = [byAnswer[0], byInput[0]] as [ModelSpanReport, ModelSpanReport];
  const withTools = byInput.find(({ kept }) => kept.tools);
  const requestWithTools = () => ({ ...asked.request(), tools: withTools?.request().tools });
  const first = <Key extends keyof ModelSpanReport>(key: Key) => byAnswer.find((report) => report[key])?.[key];
  const usages = byAnswer.map(({ usage }) => definedFields(usage));
  return {
    ...lead,
    damage: lead.damage.problem ? lead.damage : asked.damage,
    vendor: first("vendor"),
    model: asked.model ?? first("model"),
    responseId: first("responseId"),
    responseModel: first("responseModel"),
    usage: Object.assign({}, ...usages.reverse()),
    kept: { ...asked.kept, tools: withTools !== undefined },
    history: asked.history,
    request: withTools && withTools !== asked ? requestWithTools : asked.request,
  };
}

function mergeTools(reports: readonly ToolSpanReport[]): ToolSpanReport {
  const best = ranked(reports, ({ result, damage }) => [result !== undefined, !damage.problem]);
  const callId = best.find((report) => report.callId)?.callId;
  const given = best.find((report) => report.arguments !== undefined)?.arguments;
  return { ...(best[0] as ToolSpanReport), callId, arguments: given };
}

/** Best first, where each merit outweighs all those after it. */
export function ranked<T>(items: readonly T[], merits: (item: T) => boolean[]): T[] {
  const score = (item: T) => merits(item).reduce((sum, merit) => sum * 2 + Number(merit), 0);
  return items.toSorted((a, b) => score(b) - score(a));
}
