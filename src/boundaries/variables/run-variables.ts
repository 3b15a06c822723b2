/** What one run gives the agent for each variable, and what it notes of them. */
import { isPlaceholder, placeholder, placeholdersIn, withoutTags } from "../../../exporters/redaction/placeholder.js";
import { isSecretVariable } from "../../../exporters/redaction/secret-names.js";
import { looksRandom } from "../../../exporters/redaction/value-forms.js";
import type { Port } from "../../engine/port.js";
import { readNotes } from "../../session/notes.js";

type Effects = NonNullable<Port["effects"]>;

/** They say how a process starts or where things are on this machine, and a stranger's session must not choose that. */
const NOT_RECORDED =
  /^(NODE_(?!ENV$)|PYTHON[A-Z]|(LD|DYLD|REWIND|npm|BASH|GIT|OPENSSL|PYTEST|SSL_CERT)_|(VIRTUAL_ENV|(HTTPS?|ALL)_PROXY|\w+_CA_BUNDLE|SSLKEYLOGFILE|NETRC|PATH|HOME|USERPROFILE|TMPDIR|TE?MP|ENV|_|(OLD)?PWD|SHLVL|WATCH_REPORT_DEPENDENCIES)$)/i;
/** They name the folders that a replay may show under their recorded names. */
export const FOLDER_VARIABLES = ["HOME", "USERPROFILE", "PWD"];
const ADDRESS = /^\w+:\/\/|:\d+$/;
const LOOPBACK_PORT = /(?<=\/\/(localhost|127\.0\.0\.1)):\d+/g;

/** The third item is there for a value that the process set itself, as dotenv does. */
type VariableNote = [name: string, value: string | null, isOwn?: true];

/** A setting may hold either a key or the name of its variable, so an agent may look the key itself up. */
export function isRecordedName(name: string): boolean {
  return /^\w+$/.test(name) && !looksRandom(name) && !NOT_RECORDED.test(name);
}

const byRun = new WeakMap<Effects, RunVariables>();

export function runVariables(port: Port | undefined): RunVariables | undefined {
  const effects = port?.effects;
  if (!effects) return undefined;
  if (!byRun.has(effects)) byRun.set(effects, new RunVariables(effects, port.redactor));
  return byRun.get(effects);
}

class RunVariables {
  /** What the process was started with, and what it read after setting it itself. Null stands for unset. */
  private readonly given = new Map<string, string | null>();
  private readonly own = new Map<string, string | null>();
  private readonly seen = new Set<string>();

  constructor(
    private readonly effects: Effects,
    private readonly redactor: Port["redactor"],
  ) {
    for (const [name, value, isOwn] of readNotes(effects.track?.spans ?? [], "variables").filter(Array.isArray)) {
      if (isRecordedName(String(name)))
        (isOwn ? this.own : this.given).set(String(name), value === null ? null : String(value));
    }
  }

  get recordedNames(): string[] {
    return [...this.given.keys()];
  }

  /** What the agent gets for a variable whose real value is `live`. */
  value(name: string, live: string | undefined, isOwn: boolean): string | undefined {
    const recorded = (isOwn ? this.own : this.given).get(name);
    // A fork has the user's keys, and must not send them to an address that was read from a session.
    if (recorded === undefined || this.isSecret(name, recorded) || (this.effects.into && ADDRESS.test(recorded ?? "")))
      return live;
    // Replay sets it itself.
    if (name === "TZ" && live === this.effects.from?.facts.timeZone) return recorded ?? undefined;
    // A placeholder comes from a credential file that only the session holds.
    if (live === undefined ? !isOwn : isPlaceholder(live)) return recorded ?? live;
    // If the recorded value was redacted, the user's own is the only whole one.
    const isServed = this.effects.asRecorded && !isOwn && placeholdersIn(recorded ?? "").length === 0;
    return isServed ? (recorded ?? undefined) : live;
  }

  /** The same, for a read by name, which is recorded. */
  read(port: Port, name: string, live: string | undefined, isOwn: boolean): string | undefined {
    const value = this.value(name, live, isOwn);
    if (port.tool || this.seen.has(`${name}=${isOwn}`)) return value;
    this.seen.add(`${name}=${isOwn}`);
    if (this.redactor.text(name) !== name) return value;
    const stored = value === undefined ? null : this.stored(name, value);
    port.note("variables", (isOwn ? [name, stored, true] : [name, stored]) satisfies VariableNote);

    const recorded = (isOwn ? this.own : this.given).get(name);
    if (recorded === undefined || this.isSecret(name, recorded)) return value;
    const comparable = (text: string | null) =>
      text && this.effects.roots.asRecorded(withoutTags(text)).replace(LOOPBACK_PORT, "");
    const differs = comparable(stored) !== comparable(recorded);
    if (differs || placeholdersIn(value ?? "").length > 0) {
      const how = !differs ? "redacted" : recorded === null ? "added" : "changed";
      this.effects.onDifference({
        kind: "variable",
        name,
        how,
        clues: [stored, recorded].flatMap((text) => text || []),
      });
    }
    return value;
  }

  private isSecret(name: string, value: string | null): boolean {
    return isSecretVariable(name, value ?? "") || this.redactor.rules.env.includes(name);
  }

  /** Nobody chose to send a variable's value anywhere, so one that may be a key is left out whatever its name. */
  private stored(name: string, value: string): string {
    const text = URL.canParse(value) ? this.redactor.url(value) : this.redactor.text(value);
    const roots = Object.values(this.effects.roots.actual);
    const mayBeKey =
      this.isSecret(name, value) || looksRandom(roots.reduce((rest, root) => rest.replaceAll(root, ""), text));
    return mayBeKey && text !== "" && !isPlaceholder(text) ? placeholder(name) : text;
  }
}
