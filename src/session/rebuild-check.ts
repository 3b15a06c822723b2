import { bodyBytes } from "../../exporters/body.js";
import { messageOf } from "../base/errors.js";
import type { Step } from "./step.js";

/** Builds a step's response as replay would, and says why that fails, if it does. */
export function rebuildProblem({ problem, payload, modelResponse }: Step): string | undefined {
  if (problem) return problem;
  try {
    modelResponse();
    if (!payload?.head()) return undefined;
    const size = bodyBytes(payload.responseBody()).length;
    const chunked = payload.chunks().reduce((sum, length) => sum + length, 0);
    return size === chunked ? undefined : `its chunks add up to ${chunked} bytes, and its body has ${size}`;
  } catch (error) {
    return messageOf(error);
  }
}
