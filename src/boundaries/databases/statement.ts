/** One call to a database as a step, whichever driver makes it. */
import { currentPort, type Invocation, outsideRuns, type Port } from "../../engine/port.js";
import type { Trait } from "../../session/traits.js";
import { type BoundaryHost, interceptInRuns } from "../boundary.js";
import { isInsideTool } from "../guard/run-network.js";
import { framesAbove, ownerOf } from "../stack.js";

/** The files of the packages that keep an agent's checkpoints or its memory. */
const MEMORY =
  /node_modules\/(@langchain\/(langgraph-checkpoint[\w-]*\/|[\w-]+\/.*(chat_histor|stores\/message\/))|@mastra\/(memory|libsql|pg|mysql|mongodb|redis|upstash)\/)/;

export interface Statement extends Pick<Invocation, "name" | "input" | "stored" | "serializers"> {
  /** What the driver gives for a statement that finds no row and changes none. */
  empty: unknown;
  /** Default: through a promise. */
  returns?: "value" | "iterable";
  writes?: boolean;
  isSetup?: boolean;
  changesSchema?: boolean;
  isPrivate?: boolean;
  /** What it does to its connection. A `setting` holds for as long as that is open. */
  control?: "begin" | "within" | "end" | "setting";
  /** Why it cannot be a step, as a clause. */
  unservable?: string;
}

/** What a connection has been served, and a real one must be told before a fork's new statement can go to it. */
class ServedState {
  readonly settings: (() => unknown)[] = [];
  readonly transaction: (() => unknown)[] = [];
  isInLiveTransaction = false;
}

const states = new WeakMap<object, ServedState>();

/** The port of the calling code's run, if databases are part of it. */
export function databasePort(): Port | undefined {
  const port = currentPort();
  return port?.hasFullCapture ? port : undefined;
}

/** Whether a driver that is asked to connect should only seem to. It connects when a statement has to go live. */
export function mayDeferConnection(): boolean {
  return databasePort()?.isReplaying === true;
}

/**
 * Runs a statement as a step. `send` makes it for real, outside the run, so that what the driver does for it is not seen.
 * `connection` stands for the connection that it belongs to, unless a pool is to pick one.
 */
export function runStatement<Result>(
  port: Port,
  statement: Statement,
  send: () => Result,
  connection?: object,
): Result {
  const { name, input, stored, serializers, control, unservable, empty, returns = "promise" } = statement;
  if (connection && port.isReplaying && !states.has(connection)) states.set(connection, new ServedState());
  const state = connection && states.get(connection);
  let isLive = false;
  const live = () => {
    isLive = true;
    return outsideRuns(() => {
      if (state) catchUp(state, control);
      return send();
    });
  };
  if (unservable) {
    refuse(port, `the statement ${name}`, unservable);
    return live();
  }

  const traits = traitsOf(statement);
  const mustBeLive = state?.isInLiveTransaction && traits.includes("transaction");
  const call = { kind: "db" as const, name, input, stored, serializers, traits, mustBeLive };
  const result = port.invoke({ ...call, empty: { value: empty, returns } }, live);
  if (!state || isLive || !control) return result;
  if (control === "end") state.transaction.length = 0;
  else if (state.isInLiveTransaction) quietly(send);
  else state[control === "setting" && state.transaction.length === 0 ? "settings" : "transaction"].push(send);
  return result;
}

/** Otherwise a new write in a transaction whose start was served would be committed, whatever the agent then decides. */
function catchUp(state: ServedState, control: Statement["control"]): void {
  const isInTransaction = state.isInLiveTransaction || state.transaction.length > 0 || control === "begin";
  state.isInLiveTransaction = isInTransaction && control !== "end";
  for (const send of [...state.settings.splice(0), ...state.transaction.splice(0)]) quietly(send);
}

/** For a statement whose answer the agent has had already. If the connection is broken, the next statement says so. */
export function quietly(send: () => unknown): void {
  (async () => outsideRuns(send))().catch(() => {});
}

function traitsOf({ writes, isSetup, changesSchema, isPrivate, control }: Statement): Trait[] {
  const isMemory = isMadeByMemory();
  const traits: Partial<Record<Trait, boolean>> = {
    write: writes,
    setup: isSetup || (isMemory && changesSchema),
    transaction: control !== undefined && control !== "setting",
    memory: isMemory,
    private: isPrivate,
  };
  return (Object.keys(traits) as Trait[]).filter((trait) => traits[trait]);
}

/** Only the packages between the driver and the user's own code count: a framework also calls the user's tools. */
function isMadeByMemory(): boolean {
  for (const frame of framesAbove(runStatement)) {
    const script = frame.getFileName();
    if (script && ownerOf(script) === "") return false;
    if (script && MEMORY.test(script.replaceAll("\\", "/"))) return true;
  }
  return false;
}

/** For a call that cannot be a step. Inside a tool it may go ahead, since replay serves the tool whole. */
export function refuse(port: Port, what: string, why: string): void {
  if (!isInsideTool(port)) port.cannotServe(what, why);
}

/** Has each of these methods refused in a run. */
export function refuseMethods(host: BoundaryHost, owner: object, names: string[], label: string, why: string): void {
  const methods = owner as Record<string, unknown>;
  for (const name of names) {
    const { value, writable } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
    if (typeof value !== "function" || !writable || name === "constructor") continue;
    const refused = interceptInRuns(({ proceed }, port) => {
      refuse(port, `the call ${label} ${name}`, why);
      return outsideRuns(proceed);
    });
    host.patch(methods, name, refused);
  }
}
