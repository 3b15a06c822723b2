/** What is known of each open database, and a statement on it as a step. */
import { currentPort, outsideRuns } from "../../../engine/port.js";
import type { Serializer } from "../../../session/values/serializer.js";
import type { AnyFunction } from "../../boundary.js";
import { describeSql } from "../sql.js";
import { quietly, refuse, runStatement } from "../statement.js";

export type Native = Record<string, AnyFunction>;

export interface SqliteDriver {
  name: string;
  /** The constructor's arguments for a database in memory. */
  inMemory(args: unknown[]): unknown[];
  serializers?: Serializer[];
  /** Gives a served row the form that the driver's have. */
  revive?(row: unknown): unknown;
}

export interface Database {
  isPrivate: boolean;
  /** Set while the object is a stand-in. It opens the real one, and repeats on it what the agent has set up. */
  open?(): Native;
  opened?: Native;
  setUps: ((real: Native) => unknown)[];
}

export const databases = new WeakMap<object, Database>();

export function stateOf(database: Native): Database {
  if (!databases.has(database)) databases.set(database, { isPrivate: Boolean(database.memory), setUps: [] });
  return databases.get(database) as Database;
}

export function runSql(
  database: Native,
  driver: SqliteDriver,
  call: { sql: string; details?: object; empty: unknown; stored?(): unknown },
  send: () => unknown,
) {
  const { isPrivate, open } = stateOf(database);
  const port = currentPort();
  if (!port) return send();
  const described = describeSql(driver.name, call.sql, call.details);
  if (!port.hasFullCapture) {
    if (described.isSetup && !isPrivate && !port.runsEffects && !port.tool) return call.empty;
    if (!isPrivate) refuse(port, `the statement ${described.name}`, "the session was recorded without its databases");
    return outsideRuns(send);
  }

  let isLive = false;
  const live = () => {
    isLive = true;
    return send();
  };
  const statement = { ...described, ...call, isPrivate, returns: "value" as const, serializers: driver.serializers };
  const isControl = described.control !== undefined && described.control !== "setting";
  // A served statement runs too where that has no effect outside, so that the database knows its rows or its transaction.
  const runsAnyway = isPrivate || (isControl && !open);
  const answer = runStatement(port, statement, live, runsAnyway ? undefined : database);
  if (isControl && open) quietly(() => execOnStandIn(database, call.sql));
  else if (runsAnyway && !isLive && (described.writes !== false || described.control)) quietly(send);
  return answer;
}

/** Drivers ask their native object whether it is in a transaction. */
function execOnStandIn(database: Native, sql: string): void {
  const state = stateOf(database);
  const { open } = state;
  state.open = undefined;
  try {
    database.exec?.(sql);
  } finally {
    state.open = open;
  }
}
