import { isObject } from "../../../base/json.js";
import type { BoundaryHost } from "../../boundary.js";
import { errorClasses } from "../classes.js";
import { captureSqlite, type DatabaseClass } from "../sqlite/capture.js";

const MEMORY = ":memory:";

/** At its add-on, since transactions and pragmas go past the JavaScript class, which may also be bundled. */
export function captureBetterSqlite(host: BoundaryHost): void {
  const classes: Record<string, unknown> = {};
  host.hookFile(
    /\/better-sqlite3\/lib\/sqlite-error\.js$/,
    (SqliteError) => void Object.assign(classes, { SqliteError }),
  );
  const driver = {
    name: "better-sqlite3",
    inMemory: (args: unknown[]) => [MEMORY, ...args.slice(1, 7), ...args.slice(7).map(() => null)],
    serializers: [errorClasses("better-sqlite3", classes)],
  };
  host.hookFile(/better[-_]sqlite3.*\.node$/, (addon: { Database: DatabaseClass }) => {
    host.patch(addon, "Database", (Database) => captureSqlite(host, Database, driver));
  });
}

export function captureLibsql(host: BoundaryHost): void {
  host.hookFile(/\/node_modules\/libsql\/index\.js$/, (Database: DatabaseClass & { SqliteError: unknown }) => {
    const serializers = [errorClasses("libsql", { SqliteError: Database.SqliteError })];
    return captureSqlite(host, Database, { name: "libsql", inMemory: () => [MEMORY], serializers });
  });
}

export function captureNodeSqlite(host: BoundaryHost): void {
  const { emitWarning } = process;
  // Loading it warns that it is experimental, and the app may not use it.
  process.emitWarning = () => {};
  const sqlite = process.getBuiltinModule("node:sqlite") as { DatabaseSync: DatabaseClass } | undefined;
  process.emitWarning = emitWarning;
  if (!sqlite) return;
  const revive = (row: unknown): unknown =>
    Array.isArray(row)
      ? row.map(revive)
      : isObject(row) && row.constructor === Object
        ? Object.setPrototypeOf(row, null)
        : row;
  const inMemory = ([, options]: unknown[]) => [MEMORY, { ...(options as object), readOnly: false }];
  host.patch(sqlite, "DatabaseSync", (Database) =>
    captureSqlite(host, Database, { name: "node:sqlite", inMemory, revive }),
  );
}
