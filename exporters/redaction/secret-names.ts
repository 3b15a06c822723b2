import { placeholdersIn } from "./placeholder.js";
import type { RedactionRules } from "./rules.js";

/** Short, because a body is the agent's data: `key`, `token` and `secret` mean too many things there. */
const CREDENTIAL_FIELD =
  /^(?:(?:x[-_]?)?api[-_]?key|passw(?:or)?d|client[-_]?secret|(?:access|refresh)[-_]?token|authorization|(?:aws[-_]?)?secret[-_]?access[-_]?key)$/i;
const CREDENTIAL_HEADER =
  /(?:^|[-_])(?:authorization|authentication|auth|cookie2?|key|jwt|credentials?)$|(?:apikey|token|secret|password)$/i;
const CREDENTIAL_PARAMETER =
  /(?:^|[-_.])(?:key|sig|auth|authorization|jwt|pwd|credentials?)$|(?:apikey|accesskey|accesskeyid|token|secret|signature|passw(?:or)?d)$/i;
/** Cursors and lookup keys. Requests differ by them, and an agent needs them back on replay. */
const NOT_A_CREDENTIAL =
  /(?:page|pagination|next|continuation|continue|cursor|sync|skip|delta|resume|max|idempotency|cache|sort|partition|row|start|end|project|object|public|websocket)[-_]?(?:token|key)$/i;

/** Which values are secret because of the name that they go under. */
export class SecretNames {
  private readonly chosen: Set<string>;

  constructor(keys: string[]) {
    this.chosen = new Set(keys.map((key) => key.toLowerCase()));
  }

  /** Named by the user, and so secret whatever the value's type. */
  isChosen(name: string): boolean {
    return this.chosen.size > 0 && this.chosen.has(name.toLowerCase());
  }

  /** A JSON key or form field whose text is secret. */
  isField(name: string): boolean {
    return this.isChosen(name) || CREDENTIAL_FIELD.test(name);
  }

  isHeader(name: string): boolean {
    return this.isChosen(name) || (CREDENTIAL_HEADER.test(name) && !NOT_A_CREDENTIAL.test(name));
  }

  isParameter(name: string): boolean {
    if (this.isField(name)) return true;
    return CREDENTIAL_PARAMETER.test(name) && !NOT_A_CREDENTIAL.test(name) && placeholdersIn(name).length === 0;
  }
}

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
  const isSecret = (name: string) => (rules.env.includes(name) || isSecretName(name)) && env[name];
  return Object.keys(env).filter(isSecret).sort();
}

/** The environment is read on every recorded call, and its names hardly change. */
const secretByName = new Map<string, boolean>();

export function isSecretName(name: string): boolean {
  const isSecret = secretByName.get(name) ?? looksSecret(name.replace(/([a-z])([A-Z])/g, "$1_$2").toUpperCase());
  secretByName.set(name, isSecret);
  return isSecret;
}

/** Whether the name's last word shows that it holds a setting, as in `AGENT_MODEL` or `baseUrl`. */
export function isSettingName(name: string): boolean {
  const word =
    name
      .replace(/([a-z])([A-Z])/g, "$1_$2")
      .toUpperCase()
      .split(/[^A-Z0-9]+/)
      .at(-1) ?? "";
  return SETTING_WORD.test(word) || /^(?:MODEL|DEPLOYMENT|DB|DATABASE|USER|BUCKET|PROJECT|SCOPE)$/.test(word);
}

function looksSecret(name: string): boolean {
  if (NOT_SECRET.test(name)) return false;
  if (ALSO_SECRET.test(name)) return true;
  const words = name.split(/[^A-Z0-9]+/);
  return words.some((word) => SECRET_WORD.test(word)) && !SETTING_WORD.test(words.at(-1) ?? "");
}
