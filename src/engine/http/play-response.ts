import { bodyBytes } from "../../../exporters/body.js";
import type { Step } from "../../session/step.js";
import type { OpenCall } from "../open-call.js";
import { playFailure } from "../stored-error.js";
import type { WireResponse } from "./wire.js";

const NO_BODY = new Set([101, 204, 205, 304]);

/** The recorded response: the same head, the same chunks, and then the same end. */
export async function playResponse(step: Step, call: OpenCall): Promise<WireResponse> {
  const { payload } = step;
  const head = payload?.head();
  if (!payload || !head) return playFailure(step, call);
  if (NO_BODY.has(head.status) || payload.http?.method === "HEAD") return { head };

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
