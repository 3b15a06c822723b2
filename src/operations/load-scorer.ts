import { messageOf, RewindError } from "../base/errors.js";
import { asObject } from "../base/json.js";
import type { Trace } from "../explore/trace.js";
import { parseExport } from "../runners/command/handler-command.js";
import { importGuest } from "../runners/user-module.js";

/** `MODULE` or `MODULE#EXPORT`: a function from a trace to a boolean, a number, or `{ score, reason }`. */
export async function loadScorer(
  given: string,
): Promise<(trace: Trace) => Promise<{ score: number; reason?: string }>> {
  const { file, name } = parseExport(given);
  const module = await importGuest(file).catch((cause) =>
    Promise.reject(new RewindError("BAD_INPUT", `Cannot load the scorer ${given}: ${messageOf(cause)}`, { cause })),
  );
  const scorer = [module[name], asObject(module[name]).default, module.score].find((one) => typeof one === "function");
  if (!scorer)
    throw new RewindError("BAD_INPUT", `${given} exports no function to score with.`, {
      next: "Export default (trace) => a number from 0 to 1.",
    });
  return async (trace) => {
    const result = await scorer(trace);
    const score = typeof result === "boolean" ? Number(result) : (result?.score ?? result);
    if (Number.isFinite(score)) return { score, reason: typeof result.reason === "string" ? result.reason : undefined };
    throw new RewindError("BAD_INPUT", `The scorer ${given} must give a number or a boolean.`);
  };
}
