/** Real database servers on loopback, each with a password. `stop` waits until the server has gone. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { start } from "../../support/cli.js";
import { productionProject } from "./packages.js";

export const PASSWORD = "correct-horse-battery";
const NOBODY = 65534;

function programIn(variable) {
  if (!process.env[variable]) throw new Error(`Set ${variable} to the path of that server, or run .ci/run.`);
  return process.env[variable];
}

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** `prepare(folder, port)` gives the command, and `ready` is what the server prints when it is. */
async function startServer(ready, prepare, user = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rewind-db-"));
  if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  const port = await freePort();
  const [program, ...args] = prepare(folder, port);
  const child = spawn(program, args.map(String), { cwd: folder, ...user });
  const closed = once(child, "close");
  let output = "";
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (text) => {
        output += text;
        if (ready.test(output)) resolve();
      });
    closed.then(() => reject(new Error(`${program} did not start:\n${output}`)), reject);
  });
  const stop = async () => {
    child.kill(program.endsWith("postgres") ? "SIGINT" : "SIGKILL");
    await closed;
    fs.rmSync(folder, { recursive: true, force: true });
  };
  return { port, stop };
}

export function startPostgres() {
  const bin = path.join("/usr/lib/postgresql", fs.readdirSync("/usr/lib/postgresql").at(-1), "bin");
  // It refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const prepare = (folder, port) => {
    fs.writeFileSync(path.join(folder, "password"), PASSWORD);
    const init = ["-N", "-A", "scram-sha-256", "-U", "app", "--pwfile", "password", "-E", "UTF8", "-D", "data"];
    execFileSync(path.join(bin, "initdb"), init, { cwd: folder, ...user, stdio: "pipe" });
    return [path.join(bin, "postgres"), "-D", "data", "-p", port, "-k", folder, "-h", "127.0.0.1", "-F"];
  };
  return startServer(/ready to accept connections/, prepare, user);
}

export function startMysql() {
  return startServer(/ready for connections.*port: [1-9]/, (folder, port) => {
    const mysqld = programIn("TEST_MYSQLD");
    const common = ["--no-defaults", `--user=${os.userInfo().username}`, `--datadir=${folder}/data`, "--skip-log-bin"];
    const quick = ["--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--innodb-redo-log-capacity=8M"];
    execFileSync(mysqld, [...common, ...quick, "--initialize-insecure"], { stdio: "pipe" });
    const users = `create database app;\ncreate user app identified by '${PASSWORD}';\ngrant all on app.* to app;\n`;
    fs.writeFileSync(path.join(folder, "users.sql"), users);
    const address = ["--bind-address=127.0.0.1", `--port=${port}`, `--socket=${folder}/socket`, "--mysqlx=OFF"];
    return [mysqld, ...common, ...quick, ...address, `--init-file=${folder}/users.sql`];
  });
}

export function startRedis() {
  const settings = ["--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD];
  return startServer(/Ready to accept/, (_, port) => [programIn("TEST_REDIS"), "--port", port, ...settings]);
}

/** A replica set of one, which transactions need. */
export async function startMongo() {
  const server = await startServer(/Waiting for connections/, (folder, port) => {
    fs.writeFileSync(path.join(folder, "key"), "notasecret", { mode: 0o600 });
    const settings = ["--bind_ip", "127.0.0.1", "--nounixsocket", "--replSet", "one", "--keyFile", `${folder}/key`];
    return [programIn("TEST_MONGOD"), "--dbpath", folder, "--port", port, ...settings];
  });
  const host = `127.0.0.1:${server.port}`;
  const cwd = await productionProject({
    "init.mjs": `import { MongoClient } from "mongodb";
      const client = new MongoClient("mongodb://${host}/?directConnection=true");
      const admin = client.db("admin");
      await admin.command({ replSetInitiate: { _id: "one", members: [{ _id: 0, host: "${host}" }] } });
      while (!(await admin.command({ hello: 1 })).isWritablePrimary) await new Promise((go) => setTimeout(go, 100));
      await admin.command({ createUser: "app", pwd: "${PASSWORD}", roles: ["root"] });
      await client.close();`,
  });
  const { code, stderr } = await start(process.execPath, ["init.mjs"], { cwd }).done;
  if (code !== 0) throw new Error(stderr);
  return server;
}
