import { LOST } from "../../../exporters/format/salvage.js";
import { counted } from "../../base/quantities.js";
import type { Step } from "../../session/step.js";

const LOST_RUN = new RegExp(`${LOST}+`, "g");

/** For a step that was stored as a change to a line which is gone: what is left of each body that has holes. */
export function remainsOf({ span, payload }: Step): { request?: string; response?: string } | undefined {
  if (!span.unverified || !payload) return undefined;
  const [request, response] = [payload.requestBody(), payload.responseBody()].map(({ data }) =>
    data.includes(LOST) ? data.replace(LOST_RUN, ({ length }) => `[${counted(length, "character")} lost]`) : undefined,
  );
  return (request ?? response) ? { request, response } : undefined;
}
