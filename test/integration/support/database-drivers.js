/**
 * One small store for each driver. `add` and `inTransaction` write a note, `rows` gives values of the driver's own types,
 * `conflict` fails on the server, and `notes` lists what has been written.
 */
import { startMongo, startMysql, startPostgres, startRedis } from "./database-servers.js";

const ADDRESS = `const { DB_PORT: port, DB_PASSWORD: password } = process.env;`;
const PG_TABLE =
  "create table if not exists notes (id serial primary key, text text unique, at timestamptz default now())";
const PG_TYPES = `select now() as at, 9007199254740993::bigint as big, '\\\\\\\\x00ff'::bytea as bytes, '{"a":[1]}'::jsonb as json,
  array[1,2] as list, interval '2 days' as span, null as nothing, random() as luck`;
const SQLITE_TABLE =
  "create table if not exists notes (id integer primary key, text text unique, luck default (random() % 1000))";
const SQLITE_TYPES =
  "select 9007199254740993 as big, x'00ff' as bytes, 0.5 as half, null as \\\"nothing\\\", random() as luck";

const sqlite = (open, { big, error }) => `${open}
  db.exec("pragma journal_mode = wal");
  db.exec("${SQLITE_TABLE}");
  const insert = db.prepare("insert into notes (text) values (?)");
  export const add = (text) => insert.run(text).changes;
  export const rows = () => {
    const typed = db.prepare("${SQLITE_TYPES}");
    typed.${big}(true);
    const many = db.prepare("with recursive n(i) as (select 1 union all select i + 1 from n) select i, random() % 9 as luck from n");
    const some = [];
    for (const row of many.iterate()) if (some.push(row) === 150) break;
    return [typed.all(), some.slice(98, 102), db.prepare("select * from notes where text = ?").get("first")?.luck];
  };
  export const conflict = () => {
    try { db.prepare("select * from absent"); } catch (error) { console.log(error.message); }
    try { insert.run("first"); } catch (error) { return [error instanceof ${error}, error.code, error.message]; }
  };
  export const inTransaction = (text, keep) => {
    const work = () => { insert.run(text); if (!keep) throw new Error("undone"); };
    if (db.transaction) return db.transaction(work)();
    db.exec("begin");
    try { work(); db.exec("commit"); } catch (error) { db.exec("rollback"); throw error; }
  };
  export const notes = () => db.prepare("select text from notes").all().map(({ text }) => text);
  export const close = () => db.close();`;

export const DRIVERS = {
  pg: {
    start: startPostgres,
    source: `import pg from "pg"; ${ADDRESS}
      const pool = new pg.Pool({ host: "127.0.0.1", port, user: "app", password, database: "postgres", max: 2 });
      pool.on("connect", (client) => client.query("set search_path = public"));
      await pool.query("${PG_TABLE}");
      const insert = "insert into notes (text) values ($1)";
      export const add = async (text) => (await pool.query(insert, [text])).rowCount;
      export const rows = async () => {
        const client = new pg.Client({ ...pool.options, password });
        await client.connect();
        const { rows } = await new Promise((resolve) => client.query(\`${PG_TYPES}\`, (_, result) => resolve(result)));
        await client.end();
        return [rows, rows[0].span.toPostgres()];
      };
      export const conflict = () => add("first").catch((error) => [error instanceof pg.DatabaseError, error.code, error.constraint]);
      export async function inTransaction(text, keep) {
        const client = await pool.connect();
        await client.query("BEGIN");
        await client.query({ text: insert, values: [text] });
        await client.query(keep ? "COMMIT" : "ROLLBACK");
        client.release();
        if (!keep) throw new Error("undone");
      }
      export const notes = async () => (await pool.query("select text from notes")).rows.map(({ text }) => text);
      export const close = () => pool.end();`,
  },
  postgres: {
    start: startPostgres,
    source: `import postgres from "postgres"; ${ADDRESS}
          const sql = postgres({ host: "127.0.0.1", port, user: "app", password, database: "postgres", max: 2, onnotice() {} });
          await sql\`${PG_TABLE}\`;
          export const add = async (text) => (await sql\`insert into \${sql("notes")} \${sql({ text })}\`).count;
          export const rows = async () => [await sql\`${PG_TYPES}\`, await sql\`select 1 \${sql\`+ \${2}::int\`}\`.values()];
          export const conflict = () => add("first").catch((error) => [error instanceof sql.PostgresError, error.code]);
          export const inTransaction = (text, keep) => sql.begin(async (sql) => {
            await sql.savepoint((sql) => sql\`insert into notes (text) values (\${text})\`);
            if (!keep) throw new Error("undone");
          });
          export const notes = async () => (await sql\`select text from notes\`).map(({ text }) => text);
          export const close = () => sql.end();`,
  },
  mysql2: {
    start: startMysql,
    source: `import mysql from "mysql2/promise"; ${ADDRESS}
      const settings = { host: "127.0.0.1", port, user: "app", password, database: "app", allowPublicKeyRetrieval: true };
      const pool = mysql.createPool({ ...settings, connectionLimit: 2 });
      await pool.query("create table if not exists notes (id serial, text varchar(200) unique)");
      const insert = "insert into notes (text) values (?)";
      export const add = async (text) => (await pool.execute(insert, [text]))[0].affectedRows;
      export const rows = async () => {
        const connection = await mysql.createConnection(settings);
        await connection.ping();
        const [typed, fields] = await connection.query("select now(3) as at, x'00ff' as bytes, json_array(1) as json, rand() as luck");
        const prepared = await connection.prepare("select ? + rand() as sum");
        const results = [typed, fields.map(({ name }) => name), (await prepared.execute([1]))[0], (await connection.query("do 1"))[0]];
        results.push(await connection.connection.query("select rand() as streamed").stream().toArray());
        await connection.end();
        return results;
      };
      export const conflict = () => add("first").catch((error) => [error instanceof Error, error.code, error.errno]);
      export async function inTransaction(text, keep) {
        const connection = await pool.getConnection();
        await connection.beginTransaction();
        await connection.query(insert, [text]);
        await (keep ? connection.commit() : connection.rollback());
        connection.release();
        if (!keep) throw new Error("undone");
      }
      export const notes = async () => (await pool.query("select text from notes"))[0].map(({ text }) => text);
      export const close = () => pool.end();`,
  },
  ioredis: {
    start: startRedis,
    source: `import Redis, { ReplyError } from "ioredis"; ${ADDRESS}
      const redis = new Redis({ host: "127.0.0.1", port, password, db: 2, enableAutoPipelining: true });
      await new Promise((resolve) => redis.once("ready", resolve));
      export const add = async (text) => Math.sign(await redis.rpush("notes", text));
      export const rows = async () => [
        await redis.time(),
        await redis.echoBuffer(Buffer.from([0, 255])),
        await redis.pipeline().hset("h", { a: 1 }).hgetall("h").get("absent").exec(),
      ];
      export const conflict = () => redis.incr("notes").catch((error) => [error instanceof ReplyError, error.message]);
      export async function inTransaction(text, keep) {
        if (keep) return redis.multi().rpush("notes", text).get("absent").exec();
        const own = redis.duplicate();
        await Promise.all([own.multi({ pipeline: false }), own.rpush("notes", text), own.discard()]);
        own.disconnect();
        throw new Error("undone");
      }
      export const notes = () => redis.lrange("notes", 0, -1);
      export const close = () => redis.quit();`,
  },
  redis: {
    start: startRedis,
    source: `import { createClient, ErrorReply, RESP_TYPES } from "redis"; ${ADDRESS}
      const redis = await createClient({ socket: { host: "127.0.0.1", port }, password, database: 2 }).connect();
      export const add = async (text) => Math.sign(await redis.rPush("notes", text));
      export const rows = async () => [
        redis.isReady,
        await redis.time(),
        await redis.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer }).echo(Buffer.from([0, 255])),
        await redis.multi().hSet("h", { a: 1 }).hGetAll("h").get("absent").execAsPipeline(),
      ];
      export const conflict = () => redis.incr("notes").catch((error) => [error instanceof ErrorReply, error.message]);
      export async function inTransaction(text, keep) {
        if (keep) return redis.multi().rPush("notes", text).get("absent").exec();
        const own = await redis.duplicate().connect();
        for (const command of [["MULTI"], ["RPUSH", "notes", text], ["DISCARD"]]) await own.sendCommand(command);
        own.destroy();
        throw new Error("undone");
      }
      export const notes = () => redis.lRange("notes", 0, -1);
      export const close = () => redis.close();`,
  },
  mongodb: {
    start: startMongo,
    source: `import { Binary, Decimal128, Long, MongoClient, MongoServerError, ObjectId } from "mongodb"; ${ADDRESS}
      const client = await new MongoClient("mongodb://127.0.0.1:" + port, { auth: { username: "app", password }, maxPoolSize: 2 }).connect();
      const [all, typed] = ["notes", "typed"].map((name) => client.db("app").collection(name));
      await all.createIndex({ text: 1 }, { unique: true });
      export const add = async (text) => Number((await all.insertOne({ _id: new ObjectId(), text })).acknowledged);
      export const rows = async () => {
        const one = { big: Long.fromString("9007199254740993"), price: new Decimal128("1.10"), bytes: new Binary(Buffer.from([0, 255])), at: new Date() };
        await typed.insertMany([one, { n: 2 }]);
        const cursor = typed.find().sort({ _id: 1 }).limit(2);
        const results = [one._id, await typed.findOne({ _id: one._id }), await cursor.next(), await cursor.toArray()];
        for await (const { _id } of typed.aggregate([{ $limit: 2 }])) results.push(_id.toHexString());
        return [...results, await typed.find().limit(1).stream().toArray()];
      };
      export const conflict = () => add("first").catch((error) => [error instanceof MongoServerError, error.code]);
      export const inTransaction = (text, keep) => client.withSession((session) => session.withTransaction(async () => {
        await all.insertOne({ text }, { session });
        if (!keep) throw new Error("undone");
      }));
      export const notes = () => all.find().map(({ text }) => text).toArray();
      export const close = () => client.close();`,
  },
  "better-sqlite3": {
    source: sqlite(`import Database from "better-sqlite3"; const db = new Database("app.db");`, {
      big: "safeIntegers",
      error: "Database.SqliteError",
    }),
  },
  "node:sqlite": {
    source: sqlite(`import { DatabaseSync } from "node:sqlite"; const db = new DatabaseSync("app.db");`, {
      big: "setReadBigInts",
      error: "Error",
    }),
  },
  libsql: {
    source: sqlite(`import Database from "libsql"; const db = new Database("app.db");`, {
      big: "safeIntegers",
      error: "Database.SqliteError",
    }),
  },
};

// The earlier versions that are built in another way. `installedAs` names the package and its alias.
DRIVERS["postgres 3"] = { ...DRIVERS.postgres, installedAs: ["postgres", "postgres-3"] };
DRIVERS["redis 4"] = {
  start: startRedis,
  installedAs: ["redis", "redis-4"],
  source: DRIVERS.redis.source
    .replace("RESP_TYPES }", "commandOptions }")
    .replace(/withTypeMapping.*echo\(/, "echo(commandOptions({ returnBuffers: true }), ")
    .replace("own.destroy()", "await own.disconnect()")
    .replace("redis.close()", "redis.quit()"),
};
