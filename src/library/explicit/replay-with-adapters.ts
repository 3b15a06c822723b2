import { openStore } from "../../../exporters/stores/open-store.js";
import { openSession } from "../../catalog/locate.js";
import type { Adapters } from "../../operations/adapters/adapters.js";
import { type AdapterReplay, checkSession } from "../../operations/adapters/check-session.js";
import type { Serializer } from "../../session/values/serializer.js";
import { type RedactOption, rulesOf } from "../run-options.js";
import { type Cassette, openCassette } from "./cassette.js";

export interface AdapterReplayOptions {
  /** Where a session's id is looked up. Default: `$REWIND_STORE`, else `.rewind`. */
  store?: string;
  /** JSON paths in an output, and patterns in its text, that do not count. */
  ignore?: { paths?: string[]; patterns?: string[] };
  /** Added to the session's own rules. */
  redact?: RedactOption;
  /** Those that the session was recorded with. */
  serializers?: readonly Serializer[];
  /** Put the redacted values in the divergence, beside their fingerprints. Default: false. */
  showValues?: boolean;
}

/**
 * Gives each recorded input to the adapter of its kind, in order, and stops at the first that does not do what was
 * recorded. Adapters run for real. Throws an `IntegrityError` if the recording is damaged, before or after.
 */
export async function replayWithAdapters(
  source: string | Cassette,
  adapters: Adapters,
  { store, redact, ...options }: AdapterReplayOptions = {},
): Promise<AdapterReplay> {
  const session = typeof source === "string" ? await openSession(source, openStore(store)) : openCassette(source);
  const result = await checkSession(session, adapters, { ...options, rules: rulesOf(redact) });
  // Opening it again throws if an adapter changed it.
  if (typeof source !== "string") openCassette(source);
  return result;
}
