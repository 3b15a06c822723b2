import path from "node:path";
import { Attr } from "../../exporters/attributes.js";
import type { SessionFiles } from "../../exporters/format/lines.js";
import { rewriteSession, withoutTornLines } from "../../exporters/format/rewrite-session.js";
import { MAX_PACK_BYTES } from "../../exporters/pack/pack-format.js";
import { readPack } from "../../exporters/pack/read-pack.js";
import { writePack } from "../../exporters/pack/write-pack.js";
import { redactSpan, withAttributes } from "../../exporters/redact-span.js";
import { placeholder } from "../../exporters/redaction/placeholder.js";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import type { Environment } from "../../exporters/redaction/secret-names.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { checkSessionId } from "../../exporters/stores/session-id.js";
import type { Store } from "../../exporters/stores/store.js";
import { RewindError } from "../base/errors.js";
import { asObject, parseJson } from "../base/json.js";
import { APIS } from "../providers/registry.js";
import { hasNothingToRedact } from "../session/abridged-steps.js";
import { type Facts, mergeFacts, readFacts } from "../session/facts.js";
import { readSession, refuseAltered, type Session } from "../session/session.js";
import { placeholdersOfSpan } from "../session/step-content.js";
import { openStored } from "./catalog.js";
import { readUserFile } from "./locate-path.js";

export interface PackOptions {
  /** Added to the session's own rules, and stored in the packed copy. */
  rules?: RedactionRules;
  /** Whose secrets to look for. Default: `process.env`. */
  env?: Environment;
  /** Replace the file if it exists. Default: false. */
  force?: boolean;
}

export interface PackResult {
  id: string;
  file: string;
  bytes: number;
  steps: number;
  sealed: boolean;
  /** True when the packed copy differs from the stored session, which is never changed. */
  rewritten: boolean;
  /** How many spans this scan changed, and the placeholders that they now hold. */
  redactedSpans: number;
  placeholders: string[];
}

export function packSession(session: Session, file: string, options: PackOptions = {}): PackResult {
  const { files, ...scan } = scannedCopy(session, options);
  const bytes = writePack(files, file, { force: options.force ?? false });
  const sealed = session.integrity.state === "intact";
  return { id: files.id, file: path.resolve(file), bytes, steps: session.steps.length, sealed, ...scan };
}

/** A session's files, scanned again for secrets so that they can be shared. */
export function scannedCopy(session: Session, options: PackOptions = {}) {
  refuseAltered(session);
  const rules = mergeRules(session.facts.rules, options.rules);
  const redactor = new Redactor(rules, options.env ?? process.env);
  const redact = (span: StoredSpan) => redactSpan(span, redactor);

  // Redacted spans are not kept from this pass: expanded, a session can be hundreds of times its size on disk.
  const found = (hasNothingToRedact(session, redactor) ? [] : session.spans).flatMap((span) => {
    const redacted = redact(span);
    return redacted === span ? [] : [Object.values(placeholdersOfSpan(redacted)).flat()];
  });
  const placeholders = [...new Set(found.flat())].sort();
  const rewritten = found.length > 0 || JSON.stringify(rules) !== JSON.stringify(mergeRules(session.facts.rules));

  const stored = withoutTornLines(wholeSession(session));
  // Replay needs both to redact live requests as this copy was, and to stand in for the variables.
  const added = { rules, ...secretVariables(redactor, placeholders) };
  const firstSpanId = session.tracks[0]?.spans[0]?.spanId;
  const rewrite = (span: StoredSpan) => (span.spanId === firstSpanId ? withFacts(redact(span), added) : redact(span));
  const files = rewritten ? rewriteSession(stored, rewrite) : stored;
  return { files, rewritten, redactedSpans: found.length, placeholders };
}

/** Adds a pack's session to the store, under `id` if given. Nothing is written unless all of it is sound. */
export async function unpackSession(file: string, store: Store, id?: string): Promise<Session> {
  if (id !== undefined) checkSessionId(id);
  const packed = readPack(await readUserFile(file, "a file that pack made", MAX_PACK_BYTES), file);
  refuseAltered(readSession(packed, APIS));
  const files = { ...packed, id: id ?? packed.id };
  await store.put(files);
  return openStored(files.id, store);
}

/** One process's segment is sound on its own, but would unpack as a session whose run segment is missing. */
function wholeSession({ files, location }: Session): SessionFiles {
  if (!files.lone || readSession({ ...files, lone: false }, APIS).integrity.state !== "altered") return files;
  throw new RewindError("BAD_INPUT", `${location} is only one segment of a session.`, {
    next: "Pack the session's whole folder, or share this file as it is.",
  });
}

/** Only the variables that the session holds a placeholder for: the rest of the packer's environment is private. */
function secretVariables(redactor: Redactor, names: string[]): Facts {
  const held = names.map(placeholder);
  const used = Object.entries(redactor.envPlaceholders()).filter(([, standIn]) => held.includes(standIn));
  const shared = used.filter(([name, standIn]) => standIn !== placeholder(name));
  const sharedSecrets = shared.length > 0 ? Object.fromEntries(shared) : undefined;
  return { secretEnv: used.map(([name]) => name), sharedSecrets };
}

function withFacts(span: StoredSpan, added: Facts): StoredSpan {
  const stored = asObject(parseJson(stringAttribute(span, Attr.facts) ?? "{}"));
  const { rules, secretEnv, sharedSecrets } = mergeFacts(readFacts(span.attributes), added);
  return withAttributes(span, { [Attr.facts]: JSON.stringify({ ...stored, rules, secretEnv, sharedSecrets }) });
}
