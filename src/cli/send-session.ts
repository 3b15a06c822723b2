import { shownUrl } from "../../exporters/otlp/traces-url.js";
import { outgoingSpans } from "../catalog/received/exporting.js";
import type { Session } from "../session/session.js";
import type { Cli } from "./cli.js";

/** Sends a session to an OTLP endpoint, passes on what that had to say, and gives the number of spans it rejected. */
export async function sendSession(session: Session, url: URL, cli: Cli): Promise<number> {
  const { sendSpans } = await import("../../exporters/otlp/send.js");
  const { spans, rejected, remarks } = await sendSpans(outgoingSpans(session), url);
  if (rejected > 0) cli.warn(`${shownUrl(url)} rejected ${rejected} of ${spans} spans, so its copy is incomplete.`);
  for (const remark of remarks) cli.warn(`${shownUrl(url)}: ${remark}`);
  return rejected;
}
