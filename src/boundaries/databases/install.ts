import type { Boundary, BoundaryHost } from "../boundary.js";
import { captureIoredis } from "./drivers/ioredis.js";
import { captureMongodb } from "./drivers/mongodb.js";
import { captureMysql2 } from "./drivers/mysql2.js";
import { capturePg } from "./drivers/pg.js";
import { capturePostgres } from "./drivers/postgres.js";
import { captureRedis } from "./drivers/redis.js";
import { captureBetterSqlite, captureLibsql, captureNodeSqlite } from "./drivers/sqlite-drivers.js";
import { refuseMethods } from "./statement.js";

const DRIVERS = [
  capturePg,
  capturePostgres,
  captureMysql2,
  captureIoredis,
  captureRedis,
  captureMongodb,
  captureBetterSqlite,
  captureNodeSqlite,
  captureLibsql,
  refuseOtherEngines,
];

/** Engines that reach their data from native code, where no other boundary sees it. */
const OTHER_ENGINES =
  /\/node_modules\/((?:@[^/]+\/)?[^/]*(?:(?<!better-)sqlite3|duckdb|lancedb|lmdb|classic-level|leveldown|rocksdb|oracledb|prisma)[^/]*)\/(?!.*node_modules\/).*\.node$|\/node_modules\/(libsql)\/promise\.js$/;

/** Statements are captured at the driver. Bytes on a socket would not do, since log-ins and pools differ in each run. */
export const databases: Boundary = {
  name: "databases",
  level: "run",
  install(host) {
    for (const capture of DRIVERS) capture(host);
  },
};

function refuseOtherEngines(host: BoundaryHost): void {
  host.hookFile(OTHER_ENGINES, (exports: Record<string, unknown>) => {
    const classes = [exports, ...Object.values(exports)].flatMap((value) => Object(value).prototype ?? []);
    const isFunction = (name: string) => /^[a-z]/.test(name) && !/version|init|open|close/i.test(name);
    for (const owner of [exports, ...classes]) {
      const names = Object.getOwnPropertyNames(owner).filter(isFunction);
      refuseMethods(host, owner, names, "to a database's", "that database's driver is not captured");
    }
  });
}
