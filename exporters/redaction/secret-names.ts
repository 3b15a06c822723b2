import { placeholdersIn } from "./placeholder.js";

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
