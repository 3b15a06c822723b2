import type { RedactionRules } from "./rules.js";

export type Environment = Readonly<Record<string, string | undefined>>;

const SECRET_WORD =
  /^(?:(?:API|ACCESS|SECRET|PRIVATE|MASTER|APP|AUTH)?KEYS?|PAT|PASS|PASSPHRASE|CREDS|\w*(?:TOKEN|SECRETS?|PASSWORD|PASSWD|CREDENTIALS?))\d*$/;
/** A last word which shows that the variable describes a secret, or is a setting, and does not hold one. */
const SETTING_WORD =
  /^(?:PATH|FILE|FILENAME|DIR|URL|URI|ENDPOINT|HOST|PORT|SOCK|NAME|ID|ARN|TYPE|HEADER|PREFIX|LIMIT|BUDGET|COUNT|LENGTH|SIZE|TTL|TIMEOUT|EXPIRY|EXPIRATION|SECONDS|MS|ENABLED|DISABLED|REQUIRED|MODE|VERSION|REGION|HELPER|PROVIDER|STORE|BACKEND|ENV|VAR|RATE|THRESHOLD|THROUGH)$/;
const NOT_SECRET =
  /^(?:GOOGLE_APPLICATION_CREDENTIALS|GIT_CONFIG_KEY_\d+|(?:MAX|MIN|USE|ENABLE|DISABLE|SKIP)_.*|(?:.*_)?(?:PUBLIC|CACHE|SORT|PARTITION|IDEMPOTENCY|PROJECT)_KEY|NPM_PACKAGE_.*)$/;
const ALSO_SECRET = /(?:ACCESS_KEY_ID|_PWD|_AUTH|AUTHORIZATION)$/;

/** The variables that are set and are secret by their name or by the rules, sorted. */
export function secretEnvNames(env: Environment, rules: RedactionRules): string[] {
  const isSecret = (name: string) => rules.env.includes(name) || isSecretName(name);
  return Object.keys(env)
    .filter((name) => isSecret(name) && env[name])
    .sort();
}

/** The environment is read on every recorded call, and its names hardly change. */
const verdicts = new Map<string, boolean>();

function isSecretName(name: string): boolean {
  const verdict = verdicts.get(name) ?? judge(name.replace(/([a-z])([A-Z])/g, "$1_$2").toUpperCase());
  verdicts.set(name, verdict);
  return verdict;
}

function judge(name: string): boolean {
  if (NOT_SECRET.test(name)) return false;
  if (ALSO_SECRET.test(name)) return true;
  const words = name.split(/[^A-Z0-9]+/);
  return words.some((word) => SECRET_WORD.test(word)) && !SETTING_WORD.test(words.at(-1) ?? "");
}
