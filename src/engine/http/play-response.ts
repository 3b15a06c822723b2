import { bodyBytes } from "../../../exporters/body.js";
import type { Step } from "../../session/step.js";
import type { OpenCall } from "../open-call.js";
import { playFailure } from "../stored-error.js";
import type { WireResponse } from "./wire.js";
import { allowsBody } from "./wire.js";

/** The recorded response: the same head, the same chunks, and then the same end. */
export async function playResponse(step: Step, call: OpenCall): Promise<WireResponse> {
  const { payload } = step;
  const head = payload?.head();
  if (!payload || !head) return playFailure(step, call);
  if (!allowsBody(payload.http?.method, head.status)) return { head };

  const chunks = splitChunks(bodyBytes(payload.responseBody()), payload.chunks());
  const read = async () => chunks.next().value ?? (step.outcome === "complete" ? undefined : playFailure(step, call));
  return { head, body: { read, cancel: () => {} } };
}

function* splitChunks(bytes: Buffer, lengths: number[]): Generator<Buffer, undefined> {
  let offset = 0;
  for (const length of [...lengths, bytes.length]) {
    const chunk = bytes.subarray(offset, offset + length);
    offset += chunk.length;
    if (chunk.length > 0) yield chunk;
  }
}
