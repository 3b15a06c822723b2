import { definedFields } from "../../base/json.js";
import { toolCallsOf } from "../../providers/messages.js";
import type { ModelSighting, SpanReport, ToolSighting } from "./sighting.js";

/** The best of each thing that the sightings of one call kept. They come innermost first, which settles ties. */
export function mergeSightings(sightings: readonly SpanReport[]): SpanReport {
  const tools = sightings.filter((sighting) => sighting.kind === "tool");
  return tools.length > 0 ? mergeTools(tools) : mergeModels(sightings.filter((sighting) => sighting.kind !== "tool"));
}

/** Whether the tool calls of an answer are known to be missing, or to be there only in part. */
export function lacksCalls({ answers, callsLost }: ModelSighting): boolean {
  const isLacking = answers.some((answer) => {
    const calls = toolCallsOf(answer);
    if (calls.length === 0) return answer.finish_reason === "tool_call";
    return calls.some((call) => call.arguments === undefined || call.name === "");
  });
  return isLacking || callsLost === "surely";
}

function mergeModels(sightings: readonly ModelSighting[]): ModelSighting {
  const byAnswer = ranked(sightings, (sighting) => [
    sighting.answers.length > 0,
    !sighting.damage.problem,
    !lacksCalls(sighting),
    !sighting.callsLost,
    sighting.verbatim === true,
    sighting.answers.flatMap(toolCallsOf).every(({ id }) => id !== undefined),
  ]);
  const byInput = ranked(sightings, ({ kept, damage }) => [kept.input, !damage.problem, kept.system, kept.tools]);
  const [lead, asked] = [byAnswer[0], byInput[0]] as [ModelSighting, ModelSighting];
  const withTools = byInput.find(({ kept }) => kept.tools);
  const first = <Key extends keyof ModelSighting>(key: Key) => byAnswer.find((sighting) => sighting[key])?.[key];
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
    request:
      withTools && withTools !== asked
        ? () => ({ ...asked.request(), tools: withTools.request().tools })
        : asked.request,
  };
}

function mergeTools(sightings: readonly ToolSighting[]): ToolSighting {
  const best = ranked(sightings, ({ result, damage }) => [result !== undefined, !damage.problem]);
  return {
    ...(best[0] as ToolSighting),
    callId: best.find(({ callId }) => callId)?.callId,
    arguments: best.find((sighting) => sighting.arguments !== undefined)?.arguments,
  };
}

/** Best first, where each merit outweighs all those after it. */
function ranked<T>(items: readonly T[], merits: (item: T) => boolean[]): T[] {
  const score = (item: T) => merits(item).reduce((sum, merit) => sum * 2 + Number(merit), 0);
  return items.toSorted((a, b) => score(b) - score(a));
}
