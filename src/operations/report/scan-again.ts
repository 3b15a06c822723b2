import { rewriteSession } from "../../../exporters/pack/rewrite-session.js";
import { redactSpan } from "../../../exporters/redact-span.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../../exporters/redaction/rules.js";
import { APIS } from "../../providers/registry.js";
import { readSession, type Session } from "../../session/session.js";

/** The session as it may be shown to others: scanned for secrets once more, as a pack is. For display only. */
export function scanAgain(session: Session, rules?: RedactionRules): Session {
  const redactor = new Redactor(mergeRules(session.facts.rules, rules));
  if (session.spans.every((span) => redactSpan(span, redactor) === span)) return session;
  const copy = readSession(
    rewriteSession(session.files, (span) => redactSpan(span, redactor)),
    APIS,
  );
  // The copy has new chains, which say nothing of the original's.
  const { integrity, fidelity, problems } = session;
  return { ...copy, integrity, fidelity, problems };
}
