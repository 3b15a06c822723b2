import { describeSteps } from "../inspect/diagnosis.js";
import { systemTextOf } from "../providers/messages.js";
import type { ModelRequest } from "../providers/provider.js";
import { originalRequestOf } from "../session/exact-step.js";
import type { Session } from "../session/session.js";

/**
 * A system prompt is usually one constant for all of an agent's turns. Mending it in the code then changes requests from
 * before the fork too, whose recorded answers no longer hold. Nothing when no earlier step shares the edited prompt.
 */
export function sharedPromptNote({ steps }: Session): string | undefined {
  const systemOf = (request: ModelRequest | undefined) => request && systemTextOf(request.messages);
  const edited = steps.find(({ payload }) => payload?.originalBody);
  const before = edited && systemOf(originalRequestOf(edited));
  if (!edited || !before || before === systemOf(edited.modelRequest())) return undefined;

  const sharing = steps
    .slice(0, edited.step)
    .filter((step) => step.kind === "model" && systemOf(step.modelRequest()) === before)
    .map(({ step }) => step);
  if (sharing.length === 0) return undefined;
  return (
    `The old system prompt is also in ${describeSteps(sharing)}, before the edit. If the fix in your code changes it there ` +
    `too, that is drift. Then fork from step ${sharing[0]}, or refresh a promoted test once with REWIND_MODE=update.`
  );
}
