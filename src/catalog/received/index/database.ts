/** The SQLite database of an inbox's index. SQLite runs as WebAssembly, since Node 20 has none of its own. */
import { createRequire } from "node:module";
import { crc32 } from "node:zlib";
import type * as Sqlite from "node-sqlite3-wasm";
import { OWN_CODE_URL } from "../../../base/own-files.js";
import { encryptingSqlite } from "./encrypted-copy.js";

const COMMIT_EVERY_MS = 2000;

/** A column of `entry`, `content` or `indexed` is JSON. `dirty` marks a row whose work is not done, and outlasts a crash. */
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS segments (name TEXT PRIMARY KEY, size INTEGER, damage TEXT, entry TEXT);
  CREATE TABLE IF NOT EXISTS traces (id INTEGER PRIMARY KEY, name TEXT UNIQUE, dirty INTEGER, entry TEXT);
  CREATE INDEX IF NOT EXISTS dirty_traces ON traces (dirty) WHERE dirty;
  CREATE TABLE IF NOT EXISTS links (key INTEGER, trace INTEGER, PRIMARY KEY (key, trace)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS changed_keys (key INTEGER);
  CREATE TABLE IF NOT EXISTS sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, start REAL, dirty INTEGER, content TEXT);
  CREATE INDEX IF NOT EXISTS newest_sessions ON sessions (start, name);
  CREATE INDEX IF NOT EXISTS dirty_sessions ON sessions (dirty) WHERE dirty;
  CREATE TABLE IF NOT EXISTS members (trace INTEGER PRIMARY KEY, session INTEGER);
  CREATE TABLE IF NOT EXISTS summaries (session INTEGER PRIMARY KEY, end REAL, spending TEXT, keys TEXT, indexed TEXT);
  CREATE INDEX IF NOT EXISTS latest_ends ON summaries (end);
  CREATE TABLE IF NOT EXISTS attributes (key INTEGER, session INTEGER, PRIMARY KEY (key, session)) WITHOUT ROWID;
  CREATE TRIGGER IF NOT EXISTS drop_summary AFTER DELETE ON sessions BEGIN
    DELETE FROM summaries WHERE session = old.id; END;
  CREATE TRIGGER IF NOT EXISTS drop_attributes AFTER DELETE ON summaries BEGIN
    DELETE FROM attributes WHERE session = old.session AND key IN (SELECT value FROM json_each(old.keys)); END;`;

/** Stands for a list in a query, which is given as an array. */
export const LIST = "(SELECT value FROM json_each(?))";

type Value = string | number | null | readonly unknown[];

export interface DatabaseFile {
  path: string;
  /** Set if the file is encrypted. */
  key: Buffer | undefined;
  /** It may throw. */
  beforeCommit(): void;
}

/** What a text is looked up by. Two texts may share a key, so whoever finds a row by one must check the row. */
export function keyOf(text: string): number {
  return crc32(text) | 0;
}

/** By name, since each instance of the library has a class of its own. */
export function isDatabaseError(error: unknown): boolean {
  return (error as Error | undefined)?.name === "SQLite3Error";
}

/** All work is in a transaction, and what has not been committed is dropped on closing. The caller holds the lock. */
export class Database {
  private readonly connection: Sqlite.Database;
  private readonly statements = new Map<string, Sqlite.Statement>();
  private committedAt = performance.now();

  /** With no file it is in memory. */
  constructor(private readonly file?: DatabaseFile) {
    const sqlite: typeof Sqlite = file?.key
      ? encryptingSqlite(file.key)
      : createRequire(OWN_CODE_URL)("node-sqlite3-wasm");
    this.connection = new sqlite.Database(file?.path);
    try {
      // With this library's kind of lock, SQLite recovers from a crash only through a write-ahead log.
      this.connection.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
        PRAGMA cache_size = -32768; BEGIN; ${SCHEMA}`);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Gives the id of the row that it inserted, if any. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.statement(sql).run(values.map(bound)).lastInsertRowid);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.statement(sql).all(values.map(bound)) as Row[];
  }

  iterate<Row>(sql: string, ...values: Value[]): Iterable<Row> {
    return this.statement(sql).iterate(values.map(bound)) as Iterable<Row>;
  }

  /** For a query of one column, `value`, which is a number or JSON. It crosses into JavaScript as one text. */
  values<Item>(sql: string, ...values: Value[]): Item[] {
    const [row] = this.all<{ text: string | null }>(`SELECT group_concat(value) AS text FROM (${sql})`, ...values);
    return JSON.parse(`[${row?.text ?? ""}]`);
  }

  setting<Setting>(name: string): Setting | undefined {
    return this.values<Setting>("SELECT value FROM settings WHERE name = ?", name)[0];
  }

  set(name: string, value: unknown): void {
    this.run("REPLACE INTO settings VALUES (?, ?)", name, JSON.stringify(value));
  }

  /** Call it wherever the rows agree with each other, so that work that is interrupted is not all lost. */
  mayCommit(): void {
    if (performance.now() - this.committedAt > COMMIT_EVERY_MS) this.commit();
  }

  commit(): void {
    this.file?.beforeCommit();
    this.connection.exec("COMMIT; BEGIN");
    this.committedAt = performance.now();
  }

  /** The copy has no trace of what was deleted, which free space in the original may have. It ends all queries. */
  copyTo(file: string): void {
    this.endQueries();
    this.connection.exec("COMMIT");
    this.connection.run("VACUUM INTO ?", file);
    this.connection.exec("BEGIN");
  }

  close(): void {
    this.endQueries();
    if (this.connection.isOpen) this.connection.close();
  }

  private endQueries(): void {
    for (const statement of this.statements.values()) {
      try {
        statement.finalize();
      } catch {
        // It repeats the statement's last error, which has been thrown already.
      }
    }
    this.statements.clear();
  }

  private statement(sql: string): Sqlite.Statement {
    const statement = this.statements.get(sql) ?? this.connection.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

function bound(value: Value): string | number | null {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value;
}
