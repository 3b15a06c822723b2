/** The environment in which an agent is replayed or forked: placeholders for the secrets that it lacks or must not use. */
import { isPlaceholder, placeholder } from "../../../exporters/redaction/placeholder.js";
import { usualKeys, VENDORS } from "../../providers/registry.js";
import type { Facts } from "../../session/facts.js";
import type { Session } from "../../session/session.js";

type Recorded = Pick<Session, "facts" | "steps">;

const MODEL_KEYS = VENDORS.flatMap(({ keyVariables }) => keyVariables);
/** A session may come from a stranger, and must not choose how the agent's process starts. */
const STARTS_PROCESS = /^(NODE_|PYTHON|LD_|DYLD_|REWIND_|npm_config_|(PATH|HOME|ENV|BASH_ENV|SHELL)$)/i;

/** Placeholders for the secret variables that were set when recording and are missing now. */
export function missingSecrets(
  { secretEnv = [], sharedSecrets = {} }: Facts,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  const missing = secretEnv.filter((name) => !env[name] && /^\w+$/.test(name) && !STARTS_PROCESS.test(name));
  const standIn = (name: string, given = sharedSecrets[name] ?? "") =>
    isPlaceholder(given) ? given : placeholder(name);
  return Object.fromEntries(missing.map((name) => [name, standIn(name)]));
}

/**
 * The environment of a strict replay. A model key is withheld even when it is set, so that a process we cannot reach,
 * such as a Ruby child, has nothing to spend.
 */
export function offlineEnv({ facts, steps }: Recorded, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const withheld = MODEL_KEYS.filter((name) => env[name]);
  const rest = Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name)));
  return recordedEnv({ facts: { ...facts, secretEnv: [...(facts.secretEnv ?? []), ...withheld] }, steps }, rest);
}

/** The user's environment, with what the recorded run had and this one lacks. */
export function recordedEnv({ facts, steps }: Recorded, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // The recorded instants must also print as they did.
  const zone = /^[A-Za-z][\w+/-]*$/.test(facts.timeZone ?? "") ? { TZ: facts.timeZone } : {};
  // Third-party spans do not say which keys were set, and an SDK will not start without one.
  const guessed = facts.command || facts.process ? [] : usualKeys(steps, env);
  return { ...env, ...zone, ...missingSecrets({ ...facts, secretEnv: [...(facts.secretEnv ?? []), ...guessed] }, env) };
}
