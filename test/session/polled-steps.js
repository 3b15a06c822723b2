import { countPollsOnce } from "../../dist/src/session/session.js";

/** The usage that is left on the step of each call, which is `{ method, response: { id, usage } }`. */
export function countedUsage(calls) {
  const steps = calls.map(({ method, response: { id, usage } }) => ({
    kind: "model",
    payload: { http: { method } },
    span: { attributes: { "gen_ai.response.id": id } },
    usage,
  }));
  countPollsOnce(steps);
  return steps.map(({ usage }) => usage);
}
