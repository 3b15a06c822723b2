import { randomBytes } from "node:crypto";
import fs from "node:fs";
import * as z from "zod";
import { otlpLines } from "../../exporters/otlp/batches.js";
import { resendsMuch } from "../../exporters/otlp/exported-deltas.js";
import { shownUrl, tracesUrl } from "../../exporters/otlp/traces-url.js";
import { option } from "../base/advice.js";
import { messageOf, RewindError } from "../base/errors.js";
import { outgoingSpans } from "../catalog/received/exporting.js";
import type { Session } from "../session/session.js";
import { openSelected } from "./open-session.js";
import { defineOperation, type OperationContext } from "./operation.js";

type Exported = { id: string; spans: number; rejected: number; file: string | null; url: string | null };

/** With neither a file nor an endpoint, the result is the OTLP JSON Lines themselves. */
export const exportSession = defineOperation({
  name: "export",
  summary: "Write a session as OTLP, or send it to a backend",
  effects: "writes",
  input: z.object({
    session: z.string(),
    out: z.string().optional(),
    otlp: z.string().optional(),
    plain: z.boolean().optional(),
  }),
  async run({ session: selector, out, otlp, plain }, context): Promise<Exported | { lines: Iterable<string> }> {
    const url = otlp === undefined ? undefined : tracesUrl(otlp);
    const session = await openSelected(selector, context);
    const { id, spans, integrity } = session;
    const asDeltas = !plain && (out !== undefined || !url) && resendsMuch(spans);
    const lines = otlpLines(outgoingSpans(session, { asDeltas }));
    if (asDeltas) {
      const message = `The history that "${id}" resends is written only once, which import reads and other tools do not. For those, add ${option("plain")}.`;
      context.onEvent({ type: "warning", message });
    }
    if (integrity.state === "unsealed") {
      context.onEvent({ type: "warning", message: `Session "${id}" is unsealed, so its last calls may be missing.` });
    }
    if (out === undefined && !url) return { lines };
    if (out !== undefined) await writeAtomically(out, lines);
    const rejected = url ? await sendSession(session, url, context) : 0;
    return { id, spans: spans.length, rejected, file: out ?? null, url: url ? shownUrl(url) : null };
  },
});

/** Sends an open session to an OTLP endpoint, warns of what that reports, and returns how many spans it rejected. */
export async function sendSession(session: Session, url: URL, { onEvent }: OperationContext): Promise<number> {
  const { sendSpans } = await import("../../exporters/otlp/send.js");
  const { spans, rejected, remarks } = await sendSpans(outgoingSpans(session), url);
  if (rejected > 0) remarks.unshift(`It rejected ${rejected} of ${spans} spans, so its copy is incomplete.`);
  for (const remark of remarks) onEvent({ type: "warning", message: `${shownUrl(url)}: ${remark}` });
  return rejected;
}

/** Half a file would pass for a shorter session. A pipe or a device cannot be replaced, and is written directly. */
async function writeAtomically(file: string, lines: Iterable<string>): Promise<void> {
  const isSpecial = fs.existsSync(file) && !fs.lstatSync(file).isFile();
  const staging = `${file}.${randomBytes(4).toString("hex")}.tmp`;
  try {
    await fs.promises.writeFile(isSpecial ? file : staging, lines);
    if (!isSpecial) fs.renameSync(staging, file);
  } catch (cause) {
    if (fs.existsSync(staging)) fs.rmSync(staging);
    const next = `Choose another file with ${option("out")}.`;
    const why = messageOf(cause).replace(staging, file);
    throw new RewindError("BAD_INPUT", `Cannot write ${file}: ${why}`, { next, cause });
  }
}
