import { assertInput } from "../base/assertions.js";
import { messageOf, RewindError } from "../base/errors.js";
import { asObject } from "../base/json.js";
import { UnknownGoalError } from "../explore/goals.js";
import type { Scorer } from "../explore/scorers/scorer.js";
import { importUserModule, parseExport } from "../runners/user-module.js";

/** Loads `MODULE` or `MODULE#EXPORT`. */
export async function loadScorer(given: string): Promise<Scorer> {
  const { file, name } = parseExport(given);
  const module = await importUserModule(file).catch((cause) =>
    Promise.reject(new RewindError("BAD_INPUT", `Cannot load the scorer ${given}: ${messageOf(cause)}`, { cause })),
  );
  const scorer = [module[name], asObject(module[name]).default, module.score].find((one) => typeof one === "function");
  assertInput(scorer, `${given} exports no function to score with.`, "Export default (rollout) => a number up to 1.");
  return async (rollout) => {
    try {
      return await (scorer as Scorer)(rollout);
    } catch (cause) {
      if (cause instanceof RewindError || cause instanceof UnknownGoalError) throw cause;
      const where = /\n\s+(at .*)/.exec(String(asObject(cause).stack))?.[1];
      const message = `Your scorer ${given} threw on "${rollout.sessionId}": ${messageOf(cause)}${where ? ` (${where})` : ""}`;
      throw new RewindError("BAD_INPUT", message, {
        next: "Mend the scorer. The fork that it was given is stored.",
        cause,
      });
    }
  };
}
