/** Environment variables that the agent reads by name. One that is missing on replay gets its recorded value. */

import { looksRandom } from "../../../exporters/redaction/credential-files.js";
import { isPlaceholder, placeholder } from "../../../exporters/redaction/placeholder.js";
import { isSecretName } from "../../../exporters/redaction/secret-names.js";
import type { Port } from "../../engine/port.js";
import { readNotes } from "../../session/notes.js";
import type { Boundary } from "../boundary.js";
import { framesAbove, ownerOf, type StackTop } from "../stack.js";
import { keepCloneable } from "./cloning.js";

/** They say how a process starts or where things are on this machine, and a stranger's session must not choose that. */
const NOT_RECORDED =
  /^(NODE_(?!ENV$)|LD_|DYLD_|REWIND_|npm_|(PATH|HOME|USERPROFILE|TMPDIR|TMP|TEMP|_|(OLD)?PWD|SHLVL)$)/i;
const LOOPBACK_PORT = /(?<=\/\/(localhost|127\.0\.0\.1)):\d+/g;

/** The third item is there for a value that the process set itself, as dotenv does. */
type VariableNote = [name: string, value: string | null, isOwn?: true];

interface RunVariables {
  /** By `keyOf`. */
  recorded: Map<string, string | null>;
  seen: Set<string>;
}

const byRun = new WeakMap<object, RunVariables>();
const keyOf = (name: string, isOwn: unknown) => `${name}${isOwn ? "=" : ""}`;

export const variables: Boundary = {
  name: "variables",
  level: "process",
  install(host) {
    if (host.process.insideTool) return;
    const setHere = new Set<string>();
    /** Copying the whole environment reads each name in turn, which is not reading it by name. */
    let listed: PropertyKey[] = [];

    const read = (env: NodeJS.ProcessEnv, name: PropertyKey, trap: StackTop): string | undefined => {
      const value = Reflect.get(env, name);
      if (listed.at(-1) === name) listed.pop();
      else if (typeof name === "string" && !(name in Object.prototype) && name !== "toJSON") {
        const port = host.port();
        if (port?.effects && !NOT_RECORDED.test(name) && isAgents(name, trap))
          return variable(port, name, value, setHere.has(name));
      }
      return value;
    };
    const get = (env: NodeJS.ProcessEnv, name: PropertyKey): unknown => read(env, name, get);
    const has = (env: NodeJS.ProcessEnv, name: PropertyKey): boolean => read(env, name, has) !== undefined;
    const handler: ProxyHandler<NodeJS.ProcessEnv> = {
      get,
      has,
      ownKeys(env) {
        listed = host.port() ? Object.keys(env).reverse() : [];
        void Promise.resolve().then(() => listed.splice(0));
        return Reflect.ownKeys(env);
      },
      set(env, name, value) {
        setHere.add(String(name));
        return Reflect.set(env, name, value);
      },
      deleteProperty(env, name) {
        setHere.add(String(name));
        return Reflect.deleteProperty(env, name);
      },
    };
    const { env } = process;
    host.patch(process, "env", () => new Proxy(env, handler));
    keepCloneable(host, process.env, env);
  },
};

const readByAgent = new Set<string>();

/** Node's own variables, and ours, are not the agent's input. The stack is read only until the agent has asked once. */
function isAgents(name: string, trap: StackTop): boolean {
  if (readByAgent.has(name)) return true;
  const script =
    framesAbove(trap)
      .find((frame) => frame.getFileName())
      ?.getFileName() ?? "";
  if (!["node:", "rewind-otel"].includes(ownerOf(script))) readByAgent.add(name);
  return readByAgent.has(name);
}

/** What the agent gets for a variable whose value is `live`. */
function variable(port: Port, name: string, live: string | undefined, isOwn: boolean): string | undefined {
  const { effects, redactor } = port;
  if (!effects) return live;
  const run = byRun.get(effects) ?? { recorded: recordedVariables(port), seen: new Set() };
  byRun.set(effects, run);
  const key = keyOf(name, isOwn);
  const recorded = run.recorded.get(key);
  const isSecret = isSecretName(name) || redactor.rules.env.includes(name);

  // A placeholder comes from a credential file that only the session holds.
  const isMissing = live === undefined ? !isOwn : isPlaceholder(live);
  // A fork has the user's keys, and must not send them to an address that was read from a session.
  const isAddress = effects.into !== undefined && /^\w+:\/\/|:\d+$/.test(recorded ?? "");
  const isServed = recorded !== undefined && !isSecret && !isAddress && (isMissing || (effects.asRecorded && !isOwn));
  // The user's own value is the only whole one, if the recorded one was redacted.
  const isHidden = recorded?.includes("__REDACTED_") === true;
  const value =
    isServed && (isMissing || !isHidden) ? (recorded === null ? (isOwn ? live : undefined) : recorded) : live;
  if (run.seen.has(key) || port.tool) return value;

  run.seen.add(key);
  const stored = value === undefined ? null : storedValue(port, name, value, isSecret);
  port.note("variables", (isOwn ? [name, stored, true] : [name, stored]) satisfies VariableNote);
  const comparable = (text: string | null) => text && effects.roots.asRecorded(text).replace(LOOPBACK_PORT, "");
  const differs = recorded !== undefined && comparable(stored) !== comparable(recorded);
  if (!isSecret && (differs || (isServed && isMissing && isHidden))) {
    const how = !differs ? "redacted" : recorded === null ? "added" : "changed";
    effects.onDifference({ kind: "variable", name, how, clues: [stored, recorded].flatMap((text) => text || []) });
  }
  return value;
}

/** Nobody chose to send a variable's value anywhere, so one that may be a key is left out whatever its name. */
function storedValue({ redactor, effects }: Port, name: string, value: string, isSecret: boolean): string {
  const text = URL.canParse(value) ? redactor.url(value) : redactor.text(value);
  const withoutRoots = Object.values(effects?.roots.actual ?? {}).reduce(
    (rest, root) => rest.replaceAll(root, ""),
    text,
  );
  return !isPlaceholder(text) && text !== "" && (isSecret || looksRandom(withoutRoots)) ? placeholder(name) : text;
}

function recordedVariables({ effects }: Port): RunVariables["recorded"] {
  const notes = readNotes(effects?.track?.spans ?? [], "variables").filter(Array.isArray);
  return new Map(
    notes.map(([name, value, isOwn]) => [keyOf(String(name), isOwn), value === null ? null : String(value)]),
  );
}
