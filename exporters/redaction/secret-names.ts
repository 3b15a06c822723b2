import type { RedactionRules } from "./rules.js";
import { isOrdinary, looksLikeCredential } from "./value-forms.js";

/** Whatever text goes under one of these is a credential. */
const CERTAIN =
  /^(?:(?:x[-_]?)?api[-_]?key|passw(?:or)?d|client[-_]?secret|(?:access|refresh|authorization)[-_]?token|(?:proxy-)?authorization|(?:aws[-_]?)?secret[-_]?access[-_]?key|x-[\w-]*(?:api-?key|token|secret)|(?:set-)?cookie2?)$/i;
const PASSWORD = /(?:passw(?:or)?d|passphrase)$/i;
/** These often name a credential, so the value decides. */
const LIKELY =
  /(?:token|secret|jwt|credentials?|(?:api|access|secret|private|auth|account|master|license|signing|encryption|subscription)[-_]?key|(?:^|[-_.])(?:auth|authorization|authentication))$/i;
/** In a body these are the agent's data. In a URL, a header, a flag or a variable the value decides. */
const POSSIBLE = /(?:^|[-_.])(?:key|sig|pwd)$|(?:signature|accesskeyid)$/i;
/** Cursors and lookup keys. Requests differ by them, and an agent needs them back on replay. */
const NOT_A_CREDENTIAL =
  /(?:page|pagination|next|continuation|continue|cursor|sync|skip|delta|resume|max|idempotency|cache|sort|partition|row|start|end|project|object|public|websocket)[-_]?(?:token|key)$|^access-control-/i;
const ANY_ENDING = /(?:key|keyid|token|secret|w(?:or)?d|phrase|jwt|credentials?|auth|tion|cookie2?|sig|signature)$/i;
/** A header, a flag or a variable, wherever it is written. */
const NO_FIELD = /-|^[A-Z][A-Z\d]*_[A-Z\d_]+$/;
const WORD_AS_PASSWORD = /^(?!.*pass|true$|false$|null$|none$|string$)[a-z]{4,}$/i;
const LOOKUP = /^(?:[A-Z][A-Z\d]{0,9}-\d+|\d{1,6}|[A-Z]{1,5})$|[/:]|\.[a-z]{2,4}$/;
export const KNOWN_SCHEME = /^(?:bearer|basic|token) /i;

/** How surely a name says that its value is a credential. */
export type Certainty = "certain" | "password" | "likely" | "possible";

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

  /** For a name in a URL, a header or a flag. */
  parameter(name: string): Certainty | undefined {
    if (this.isChosen(name)) return "certain";
    if (!ANY_ENDING.test(name) || NOT_A_CREDENTIAL.test(name)) return undefined;
    if (CERTAIN.test(name)) return "certain";
    if (PASSWORD.test(name)) return "password";
    return LIKELY.test(name) ? "likely" : POSSIBLE.test(name) ? "possible" : undefined;
  }

  /** The same, given the value. There a word under `token` is a credential too, but not an id such as `PROJ-1`. */
  parameterWith(name: string, value: string): Certainty | undefined {
    const certainty = this.parameter(name);
    if (!certainty || certainty === "certain" || isLookup(value)) return certainty;
    const isDoubtful = /key$/i.test(name) && certainty === "possible";
    return isDoubtful && isOrdinary(value) && !/secret|token|pass/i.test(value) ? certainty : "certain";
  }

  /** For a name in a body, where `key` and `signature` mean too many things. */
  field(name: string): Certainty | undefined {
    const certainty = this.parameter(name);
    return certainty === "possible" && !NO_FIELD.test(name) ? undefined : certainty;
  }

  /** Whether a header says who is asking, whatever its value. */
  isCredentialHeader(name: string): boolean {
    const certainty = this.parameter(name);
    return certainty !== undefined && certainty !== "possible";
  }
}

export function isCredential(certainty: Certainty, value: string): boolean {
  if (certainty === "certain" || looksLikeCredential(value.replace(KNOWN_SCHEME, ""))) return true;
  if (certainty !== "password" || /\s/.test(value)) return false;
  return !isOrdinary(value) || WORD_AS_PASSWORD.test(value);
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

/** The variables that are set and are secret by themselves or by the rules, sorted. */
export function secretEnvNames(env: Environment, rules: RedactionRules): string[] {
  const isSecret = (name: string) =>
    rules.env.includes(name) ? env[name] : isSecretName(name) && env[name] && isSecretVariable(name, env[name]);
  return Object.keys(env).filter(isSecret).sort();
}

/** `ISSUE_KEY=PROJ-1` is no secret. */
export function isSecretVariable(name: string, value: string): boolean {
  return isSecretName(name) && !(isAnyKey(name) && isLookup(value));
}

/** `TENANT_KEY=acme-north` is hidden in case it is a secret, but another value of it is not the same key renewed. */
export function mayBeData(name: string, value: string): boolean {
  return isAnyKey(name) && isOrdinary(value) && !looksLikeCredential(value);
}

function isAnyKey(name: string): boolean {
  return name.endsWith("_KEY") && !LIKELY.test(name);
}

/** What things are looked up by: a ticket, a short number or symbol, a path or a file's name. */
function isLookup(value: string): boolean {
  return LOOKUP.test(value) && isOrdinary(value);
}

/** The environment is read on every recorded call, and its names hardly change. */
const secretByName = new Map<string, boolean>();

export function isSecretName(name: string): boolean {
  const isSecret = secretByName.get(name) ?? looksSecret(upperSnakeCase(name));
  secretByName.set(name, isSecret);
  return isSecret;
}

/** Whether the name's last word shows that it holds a setting, as in `AGENT_MODEL` or `baseUrl`. */
export function isSettingName(name: string): boolean {
  const word =
    upperSnakeCase(name)
      .split(/[^A-Z0-9]+/)
      .at(-1) ?? "";
  return SETTING_WORD.test(word) || /^(?:MODEL|DEPLOYMENT|DB|DATABASE|USER|BUCKET|PROJECT|SCOPE)$/.test(word);
}

function upperSnakeCase(name: string): string {
  return name.replace(/([a-z])([A-Z])/g, "$1_$2").toUpperCase();
}

function looksSecret(name: string): boolean {
  if (NOT_SECRET.test(name)) return false;
  if (ALSO_SECRET.test(name)) return true;
  const words = name.split(/[^A-Z0-9]+/);
  return words.some((word) => SECRET_WORD.test(word)) && !SETTING_WORD.test(words.at(-1) ?? "");
}
